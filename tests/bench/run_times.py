"""The run time that --exact reports, beside the CPU clocks of servers and storms."""
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from comparisons import json_of, nginx
from measure import BUILD, SCHEDTOP, Command, Terminal, judge, process_clock, show, words

LOAD_S = 3
TARGET_PCT = 3


@contextmanager
def recorded(rows: list[Any]) -> Iterator[None]:
    """Leaves in rows the tasks of a recording that starts before the block and ends after it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "recording")
        with Terminal([SCHEDTOP, "--exact", "--record", path]):
            while not path.exists() or path.read_bytes().count(b"\n") < 2:
                time.sleep(0.05)
            yield
            lines = path.read_bytes().count(b"\n")
            while path.read_bytes().count(b"\n") < lines + 2:
                time.sleep(0.2)
        rows += json_of([SCHEDTOP, "--replay", path, "--report", "--format", "json"])["tasks"]


def compare(what: str, rows: list[Any], clock_s: float) -> None:
    run_s = sum(row["run_s"] for row in rows)
    show(what, f"{run_s:.3f} s; the kernel's clock: {clock_s:.3f} s")
    judge("  difference", 100 * abs(run_s / clock_s - 1), TARGET_PCT, "%")


def redis() -> None:
    rows: list[Any] = []
    with tempfile.TemporaryDirectory() as folder, \
            Terminal(["redis-server", "--port", 0, "--unixsocket", f"{folder}/socket", "--dir",
                      folder, "--save", ""]) as server:
        server.await_output("to accept connections")
        pid = server.process.pid
        with recorded(rows):
            start_s = time.clock_gettime(process_clock(pid))
            subprocess.run(words(["redis-benchmark", "-s", f"{folder}/socket", "-t", "get", "-c", 4,
                                  "-n", 200_000]), capture_output=True, check=True)
        clock_s = time.clock_gettime(process_clock(pid)) - start_s
    compare("redis", [row for row in rows if row["pid"] == pid], clock_s)


def web_server() -> None:
    rows: list[Any] = []
    with nginx() as server:
        with recorded(rows):
            start_s, end = server.cpu_s(), time.monotonic() + LOAD_S
            while time.monotonic() < end:
                server.ask()
        clock_s, pids = server.cpu_s() - start_s, server.pids()
    compare("nginx", [row for row in rows if row["pid"] in pids], clock_s)


def storm(mode: str, per_s: int, cpu_ms: float) -> None:
    command: Command = [BUILD / "tests/helpers/workload", "-t", LOAD_S, mode, per_s, cpu_ms]
    rows: list[Any] = []
    with recorded(rows):
        clocks = json.loads(subprocess.check_output(words(command)).splitlines()[-1])
    compare(f"{clocks['rounds']:,} {mode} of {cpu_ms} ms",
            [row for row in rows if row["pid"] == clocks["pid"] or row["comm"] == "short-child"],
            clocks["cpu_s"] + clocks["children_s"])


def clocks() -> None:
    """run time under --exact, against the workloads' own CPU clocks"""
    storm("forks", 1000, 0.1)
    storm("short-threads", 5000, 0.05)
    redis()
    web_server()
