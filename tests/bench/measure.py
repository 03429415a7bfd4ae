"""Running programs, on a pseudo-terminal or not, and reading what they cost."""
import os
import re
import shutil
import subprocess
import termios
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SCHEDTOP_BUILD", ROOT / "build")).resolve()
SCHEDTOP = BUILD / "schedtop"
ROWS, COLUMNS = 40, 120

Command = Sequence[object]


class Unmeasurable(Exception):
    """This machine lacks something that a part needs."""


def words(command: Command) -> list[str]:
    if not shutil.which(str(command[0])):
        raise Unmeasurable(f"{command[0]} is not installed")
    return [str(word) for word in command]


def show(what: str, figures: str) -> None:
    print(f"  {what:<42} {figures}", flush=True)


def judge(what: str, figure: float, most: float, unit: str = "") -> None:
    verdict = "met" if figure <= most else "MISSED"
    show(what, f"{figure:.3g}{unit}; target at most {most:.3g}{unit}: {verdict}")


def time_s(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(words(command), stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def best_time_s(command: Command) -> float:
    return min(time_s(command) for _ in range(5))


def process_clock(pid: int) -> int:
    """What clock_getcpuclockid() gives, which Python lacks."""
    return ~pid << 3 | 2


@contextmanager
def workload(*arguments: object) -> Iterator[None]:
    with subprocess.Popen(words([BUILD / "tests/helpers/workload", *arguments]),
                          stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            if not process.stdout.readline():
                raise Unmeasurable("the workload did not start")
            yield
        finally:
            process.kill()


class Terminal:
    """A program on a pseudo-terminal of its own, whose output is read as a terminal would."""

    def __init__(self, command: Command) -> None:
        line = words(["setsid", "--ctty", *words(command)])
        self.master, slave = os.openpty()
        termios.tcsetwinsize(slave, (ROWS, COLUMNS))
        self.recent = b""
        self.news = threading.Condition()
        self.process = subprocess.Popen(
            line, stdin=slave, stdout=slave, stderr=slave,
            env={"PATH": os.environ["PATH"], "HOME": "/nonexistent", "TERM": "xterm-256color",
                 "LANG": "C.UTF-8"})
        os.close(slave)
        self.reader = threading.Thread(target=self.read_all)
        self.reader.start()

    def read_all(self) -> None:
        with suppress(OSError):
            while text := os.read(self.master, 1 << 16):
                with self.news:
                    self.recent = self.recent[-(1 << 16):] + text
                    self.news.notify()

    def press(self, keys: str) -> None:
        with self.news:
            self.recent = b""
        os.write(self.master, keys.encode())

    def await_output(self, text: str = "") -> None:
        with self.news:
            if not self.news.wait_for(lambda: self.recent and text.encode() in self.recent, 60):
                raise RuntimeError(f"{text!r} never appeared; the last was {self.recent[-400:]!r}")

    def await_rest(self) -> None:
        before = -1.0
        while before != (before := self.cpu_s()):
            time.sleep(0.2)

    def cpu_s(self) -> float:
        return time.clock_gettime(process_clock(self.process.pid))

    def status(self, field: str) -> int:
        found = re.search(rf"^{field}:\s*(\d+)",
                          Path(f"/proc/{self.process.pid}/status").read_text(), re.M)
        if not found:
            raise RuntimeError(f"the program ended; the screen had {self.recent[-500:]!r}")
        return int(found[1])

    def megabytes(self, field: str = "VmRSS") -> float:
        return self.status(field) * 1024 / 1e6

    def wakeups(self) -> int:
        return self.status("voluntary_ctxt_switches")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.terminate()
        self.process.wait()
        self.reader.join()
        os.close(self.master)


def seek_s(viewer: Terminal, second: int) -> float:
    viewer.press(f"b{second}")
    viewer.await_rest()
    start = time.perf_counter()
    viewer.press("\r")
    viewer.await_output()
    taken_s = time.perf_counter() - start
    viewer.press("\f")
    viewer.await_output(f"{second // 60 % 60}:{second % 60:02} (")
    return taken_s
