"""How busy a CPU is, also when the ticks are wrong."""
import os
from pathlib import Path

from live.support import LAST, LiveCase, cpu, pinned, task


def proc_stat():
    """The last CPU's busy ticks and all its ticks, and the machine's forks."""
    rows = dict(line.split(None, 1) for line in Path("/proc/stat").read_text().splitlines())
    ticks = [int(count) for count in rows[f"cpu{LAST}"].split()[:8]]
    return sum(ticks[:3] + ticks[5:7]), sum(ticks), int(rows["processes"])


def run_times_s():
    """Each thread's run time so far, and the CPU that it last ran on."""
    # Our finished children ran on the last CPU: schedtop and the workload.
    times = {"children": (os.times().children_user + os.times().children_system, LAST)}
    for thread in Path("/proc").glob("[0-9]*/task/*"):
        try:
            times[thread] = (int((thread / "schedstat").read_text().split()[0]) / 1e9,
                             int((thread / "stat").read_bytes().rpartition(b")")[2].split()[36]))
        except (OSError, IndexError):
            pass
    return times


def run_on_last_cpu_s(before):
    """What the threads that are now on the last CPU have run since then."""
    return sum(run_s - before.get(thread, (0,))[0]
               for thread, (run_s, last_cpu) in run_times_s().items() if last_cpu == LAST)


class Busy(LiveCase):
    def source(self):
        return ()

    def can_check_ticks(self):
        """Whether a CPU has a counter of nanoseconds that includes tasks which come and go."""
        return Path("/proc/schedstat").exists() or "cpuacct" in Path("/proc/mounts").read_text()

    def test_a_pinned_spinner_fills_every_interval(self):
        self.start(*pinned(LAST, "spin", 1))
        for window in self.batch("-d", 0.2, "-n", 8, *self.source()):
            figures = cpu(window, LAST)
            self.assertLessEqual(figures["busy_pct"], 100)
            self.assertGreater(figures["busy_pct"] + figures["steal_pct"], 95)
            self.assertEqual(figures["aliased_pct"], 0)

    def follow_ticks(self, mode):
        """The CPU's figures, and the truth: the workload's own clock, plus any other task's."""
        others_before, before = run_times_s(), proc_stat()
        # Born on its CPU: the place of a thread that moved is only an estimate.
        window, clocks = self.measure(pinned(LAST, "-t", 2, mode), "-d", 0.7, *self.source(),
                                      under=("taskset", "-c", LAST))
        busy, ticks, forks = (now - then for now, then in zip(proc_stat(), before))
        others_s = run_on_last_cpu_s(others_before) - clocks["cpu_s"]
        figures, own_pct = cpu(window, LAST), 100 * clocks["cpu_s"] / window["elapsed_s"]
        self.assertAlmostEqual(task(window, clocks["pid"])["cpu_pct"], own_pct, delta=2)
        if others_s > 0.1 or forks > 40:
            self.skipTest("other tasks use the CPU too")
        if abs(100 * busy / ticks - own_pct) < 40:
            self.skipTest("this kernel's ticks are not fooled")
        self.assertAlmostEqual(figures["accounted_busy_pct"], own_pct, delta=10)
        if not self.can_check_ticks() and figures["busy_pct"] > own_pct + 10:
            # Tasks came and went, as the workload itself did, so the ticks may have been theirs.
            self.assertIn("busy_pct", figures["estimated"])
            return
        self.assertAlmostEqual(figures["busy_pct"], own_pct, delta=10)
        self.assertGreater(figures["aliased_pct"], 50)
        self.assertIn("tick-aliasing", [finding["id"] for finding in window["findings"]])

    def test_work_between_ticks_is_seen(self):
        self.follow_ticks("between-ticks")

    def test_work_across_ticks_is_not_inflated(self):
        self.follow_ticks("across-ticks")

    def test_long_runs_that_are_booked_late_are_no_disagreement(self):
        self.start(*pinned(LAST, "duty", 700, 500))
        windows = self.batch("-d", 0.2, "-n", 8, *self.source())
        for window in windows:
            self.assertLessEqual(cpu(window, LAST)["busy_pct"], 100)
            self.assertEqual(cpu(window, LAST)["aliased_pct"], 0)


class BusyWithoutCpuacct(Busy):
    """As on a machine with cgroups version 2 alone, where only the threads count nanoseconds."""

    def source(self):
        return ("--sysroot", self.bare_root())

    def can_check_ticks(self):
        return Path("/proc/schedstat").exists()
