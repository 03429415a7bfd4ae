"""Large machines and long recordings."""
import os
import random
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from guest import V17, Guest
from measure import (SCHEDTOP, Command, Terminal, Unmeasurable, best_time_s, judge, seek_s, show,
                     time_s, words)
from synthetic import MONTH_S, Machine

HOUR_S = 3600
GUEST_RUNS = 3


def time_in_guest_s(machine: Guest, command: Command) -> float:
    """The first run pays for fetching the program from the host, so the best is taken."""
    line = shlex.join(map(str, command))
    stamps = machine.output(f"for run in $(seq {GUEST_RUNS}); do date +%s.%N; {line} >/dev/null;"
                            " done; date +%s.%N", 600).split()
    return min(float(end) - float(start) for start, end in zip(stamps, stamps[1:]))


def guest() -> None:
    """a full report on 128 CPUs under hackbench"""
    perf = shutil.which(os.environ.get("PERF", "perf"))
    if reason := V17.why_unusable():
        raise Unmeasurable(reason)
    if not perf or b"stats" not in subprocess.run([perf, "sched", "-h"],
                                                  capture_output=True).stderr:
        raise Unmeasurable("this perf has no `sched stats`; set PERF to one of Linux 7.0 or later")

    def ours(program: Path | str, folder: Path) -> Command:
        return [program, "--full", "--replay", folder / "before", folder / "after"]

    def perfs(folder: Path) -> Command:
        return [perf, "sched", "stats", "report", "-i", folder / "perf.data"]

    # With all 128 CPUs online from the start, the boot may not end in five minutes.
    with Guest(V17, [SCHEDTOP], (4, 16, 2), "maxcpus=1") as machine:
        machine.output("chcpu -e 1-127; test $(nproc) = 128", 600)
        machine.output("sysctl kernel.sched_schedstats=1; cat /proc/schedstat >before;"
                       f"{shlex.quote(perf)} sched stats record -- hackbench -g 1 -l 5;"
                       "cat /proc/schedstat >after; cp before after perf.data /mnt", 600)
        inside = [time_in_guest_s(machine, command)
                  for command in (ours("schedtop", Path()), perfs(Path()))]
        files = Path(shutil.copytree(machine.shared, Path(tempfile.mkdtemp()) / "files"))
    outside = [best_time_s(command) for command in (ours(SCHEDTOP, files), perfs(files))]
    shutil.rmtree(files.parent)
    for where, (our_s, perf_s) in (("in the guest", inside), ("on this machine", outside)):
        show(where, f"schedtop {1000 * our_s:.0f} ms, perf sched stats {1000 * perf_s:.0f} ms")
        judge("  against perf", our_s / perf_s, 1)


def show_growth(what: str, small: Path, large: Path) -> None:
    growth = large.stat().st_size / small.stat().st_size
    for form in ("text", "json"):
        small_s, large_s = (best_time_s([SCHEDTOP, "--replay", path, "--format", form])
                            for path in (small, large))
        show(f"{what}, {form}", f"{1000 * small_s:.0f} ms, {1000 * large_s:.0f} ms:"
             f" {large_s / small_s:.1f} times the time for {growth:.1f} times the input")


def scaling() -> None:
    """reports on recordings of one size, and of ten times that"""
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        show_growth("410 and 4,096 CPUs", Machine(410).record(small, 5),
                    Machine(4096).record(large, 5))
        show_growth("1,000 and 10,000 active threads", Machine(16, 1000).record(small, 5),
                    Machine(16, 10000).record(large, 5))
        show_growth("100 and 1,000 intervals", Machine(16, 50).record(small, 100),
                    Machine(16, 50).record(large, 1000))


def sample_kilobytes(path: Path) -> float:
    """As schedtop itself writes one."""
    copy = subprocess.check_output(words([SCHEDTOP, "--replay", path, "--record", "-", "-n", 1]))
    return len(copy.splitlines()[-2]) / 1000


def view(path: Path) -> None:
    count_s = best_time_s(["wc", "-l", path])
    sample_s = time_s([SCHEDTOP, "--replay", path, "--report", "-n", 100]) / 100
    start = time.perf_counter()
    with Terminal([SCHEDTOP, "--replay", path]) as viewer:
        viewer.await_output("PAUSED")
        first_s = time.perf_counter() - start
        viewer.await_rest()
        show("first screen", f"{1000 * first_s:.0f} ms; wc -l takes {1000 * count_s:.0f} ms;"
             f" the strip is full after {time.perf_counter() - start:.1f} s")
        judge("  against wc -l", first_s / count_s, 3, " times")
        seek = statistics.median(seek_s(viewer, second)
                                 for second in random.Random(1).sample(range(1, HOUR_S), 7))
        show("a seek", f"{1000 * seek:.0f} ms, the time of {seek / sample_s:.1f} samples")
        judge("peak memory", viewer.megabytes("VmHWM"), 100, " MB")


def hour() -> None:
    """an hour of a busy machine of 256 CPUs and 4 levels"""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "recording")
        for uptime, uptime_s in (("a day", MONTH_S // 30), ("a month", MONTH_S),
                                 ("a year", 12 * MONTH_S)):
            size = sample_kilobytes(Machine(256, uptime_s=uptime_s).record(path, 1))
            judge(f"a sample, after {uptime} of that load", size, 400, " KB")
        show("the recording", f"{Machine(256).record(path, HOUR_S).stat().st_size / 1e9:.2f} GB")
        view(path)
