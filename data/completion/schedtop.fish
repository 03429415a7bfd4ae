# The program's own table lists its options. After --, the words are another command's.
schedtop --completion fish | source

function __schedtop_complete_command
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- -- $words)]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
end

complete -c schedtop -n 'contains -- -- (commandline -opc)' -x -a '(__schedtop_complete_command)'
