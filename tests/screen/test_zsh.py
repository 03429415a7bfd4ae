"""zsh completes only at a terminal."""
import shutil
import unittest

from harness import BUILD, ROOT
from screen.terminal import ScreenCase


@unittest.skipUnless(shutil.which("zsh"), "zsh is not installed")
class Zsh(ScreenCase):
    def test_options_and_their_arguments(self):
        (self.tmp / "run.json").touch()
        (self.tmp / ".zshrc").write_text(
            f"fpath=({ROOT}/data/completion $fpath); autoload compinit; compinit -u -D; PS1='> '")
        screen = self.shell(f"PATH={BUILD}:$PATH ZDOTDIR=$PWD zsh")
        for typed, completed in (("--enable-s", "--enable-schedstats"),
                                 ("--format op", "--format openmetrics"),
                                 ("--replay a ru", "--replay a run.json"),
                                 ("-w tre", "-w tree:"),
                                 ("-d 2 -- setpri", "-d 2 -- setpriv")):
            screen.expect("^>$")
            screen.press(*f"schedtop {typed}", "Tab").expect(f"^> schedtop {completed}$")
            screen.press("C-u")
        screen.press("C-d").expect("status 0")
