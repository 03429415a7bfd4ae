"""schedtop in a tmux window, and on a bare pseudo-terminal."""
import fcntl
import os
import re
import select
import shlex
import struct
import subprocess
import termios

from harness import DATA, SCHEDTOP, Case, wait_for

RECORDING = DATA / "format-1/busy.jsonl"
MINUTE = DATA / "format-1/minute.jsonl"
ENVIRONMENT = {**os.environ, "LC_ALL": "C.UTF-8", "TERM": "xterm-256color", "NO_COLOR": ""}


def pair(name):
    return [DATA / "pairs" / name / f"{when}.txt" for when in ("before", "after")]


def command(*arguments):
    return shlex.join(map(str, (SCHEDTOP, *arguments)))


class Screen:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *arguments):
        return subprocess.run(["tmux", "-u", "-S", self.socket, "-f", "/dev/null",
                               *map(str, arguments)], env=ENVIRONMENT, check=True,
                              encoding="utf-8", stdout=subprocess.PIPE).stdout

    def text(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def press(self, *keys):
        self.tmux("send-keys", "--", *keys)
        return self

    def answer(self, key, text):
        return self.press(key, *text, "Enter")

    def click(self, text):
        row, line = next((row, line) for row, line in enumerate(self.text().splitlines())
                         if text in line)
        x, y = line.index(text) + 1, row + 1
        # Which form schedtop has asked for depends on the terminfo entry.
        if self.tmux("display", "-p", "#{mouse_sgr_flag}").strip() == "1":
            self.tmux("send-keys", "-l", f"\033[<0;{x};{y}M\033[<0;{x};{y}m")
        else:
            self.tmux("send-keys", "-l", "".join(f"\033[M{button}{32 + x:c}{32 + y:c}"
                                                 for button in " #"))
        return self

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def expect(self, pattern):
        """Waits for a regular expression to be on the screen, and gives the match."""
        return wait_for(lambda: re.search(pattern, self.text(), re.M),
                        lambda: f"/{pattern}/ in:\n{self.text()}", timeout_s=40)

    def timeline_ends(self):
        """The times of day under the timeline, in seconds."""
        ends = self.expect(r"^ (\d\d:\d\d:\d\d) .* (\d\d:\d\d:\d\d)$").groups()
        return [sum(int(part) * unit for part, unit in zip(end.split(":"), (3600, 60, 1)))
                for end in ends]

    def timeline_span_s(self):
        start, end = self.timeline_ends()
        return (end - start) % 86400

    def await_forgetting(self):
        """Until the live history has dropped its first seconds."""
        first = self.timeline_ends()[0]
        wait_for(lambda: (self.timeline_ends()[0] - first) % 86400 > 3, "the history to move on",
                 40)

    def expect_no(self, pattern):
        wait_for(lambda: not re.search(pattern, self.text(), re.M),
                 lambda: f"/{pattern}/ to leave:\n{self.text()}")

    def settled(self):
        """The screen once every key so far has been drawn, which a round trip to help proves."""
        self.press("?").expect("go to that view")
        self.press("?").expect_no("go to that view")
        return self.text()

    def interrupt(self):
        """Every session ends in good order, which lets a sanitizer have its say."""
        if not re.search("^status", self.text(), re.M):
            assert self.press("C-c").expect(r"status (\d+)")[1] == "0", self.text()

    def quit(self):
        return int(self.press("q").expect(r"^status (\d+)")[1])


class Pty:
    """Shows what is written and how the terminal is set, where tmux shows only the result."""

    def __init__(self):
        self.master, self.slave = os.openpty()
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        self.written = b""

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.written += os.read(self.master, 1 << 16)
        return self.written

    def expect(self, text):
        wait_for(lambda: text in self.read(), lambda: f"{text} in {self.written[-2000:]}")

    def wait(self, process):
        wait_for(lambda: (self.read(), process.poll())[1] is not None, "schedtop to exit")
        self.read()
        return process.returncode

    def hang_up(self):
        if self.master >= 0:
            os.close(self.master)
        self.master = -1


class ScreenCase(Case):
    def shell(self, script, size=(80, 24)):
        screen = Screen(self.tmp / f"tmux-{len(list(self.tmp.glob('tmux-*')))}")
        screen.tmux("set", "-g", "status", "off", ";", "set", "-g", "default-terminal",
                    "tmux-256color", ";", "set", "-s", "escape-time", "0", ";",
                    "new-session", "-d", "-c", self.tmp, "-x", size[0], "-y", size[1],
                    "sh", "-c", f"trap : INT; {script}; echo status $?; trap '' INT; cat")
        self.addCleanup(screen.tmux, "kill-server")
        self.addCleanup(screen.interrupt)
        return screen

    def open(self, *arguments, size=(80, 24), prefix=""):
        screen = self.shell(f"{prefix} {command(*arguments)}", size)
        screen.expect("q quit")
        screen.expect_no("Measuring")
        return screen

    def on_pty(self, *arguments, under=(), **variables):
        pty = Pty()
        self.addCleanup(os.close, pty.slave)
        self.addCleanup(pty.hang_up)
        pty.modes = termios.tcgetattr(pty.slave)
        environment = {name: value for name, value in {**ENVIRONMENT, **variables}.items()
                       if value is not None}
        return pty, self.spawn("setsid", "--ctty", *under, SCHEDTOP, *arguments, cwd=self.tmp,
                               stdin=pty.slave, stdout=pty.slave, stderr=pty.slave,
                               env=environment)

    def many_cpus(self, count, queued):
        """Two dumps a second apart: every CPU is half busy, but for one that has 3 waiting."""
        def dump(seconds):
            ns = seconds * 10**9
            return f"version 17\ntimestamp {seconds * 250}\n" + "".join(
                f"cpu{cpu} 0 0 {seconds} 0 0 0 {ns if cpu == queued else ns // 2} "
                f"{3 * ns if cpu == queued else 0} {100 * seconds}\n" for cpu in range(count))
        path = self.tmp / f"{count}-cpus.txt"
        path.write_text(dump(1) + dump(2))
        return path
