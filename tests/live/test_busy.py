"""How busy a CPU is, also when the ticks are wrong."""
from live.support import LAST, LiveCase, cpu, pinned, task


class Busy(LiveCase):
    def source(self):
        return ()

    def test_a_pinned_spinner_fills_every_interval(self):
        self.start(*pinned(LAST, "spin", 1))
        for window in self.batch("-d", 0.2, "-n", 8, *self.source()):
            figures = cpu(window, LAST)
            self.assertLessEqual(figures["busy_pct"], 100)
            self.assertGreater(figures["busy_pct"] + figures["steal_pct"], 95)
            self.assertEqual(figures["aliased_pct"], 0)

    def follow_ticks(self, mode):
        """The CPU's figures, and the truth: the workload's own clock, plus any other task's."""
        # Born on its CPU: the place of a thread that moved is only an estimate.
        window, clocks = self.measure(pinned(LAST, "-t", 2, mode), "-d", 0.7, *self.source(),
                                      under=("taskset", "-c", LAST))
        figures, own_pct = cpu(window, LAST), 100 * clocks["cpu_s"] / window["elapsed_s"]
        self.assertAlmostEqual(task(window, clocks["pid"])["cpu_pct"], own_pct, delta=2)
        others_pct = sum(row["share_pct"] for row in figures["tasks"]
                         if row["tid"] != clocks["pid"])
        if others_pct > 5 or window["summary"]["forks_per_s"] > 20:
            self.skipTest("other tasks use the CPU too")
        # Threads bound a CPU's time from above only while no task is born or exits anywhere.
        if figures["unattributed_pct"] > 5 and "accounted_busy_pct" in figures["estimated"]:
            self.skipTest("tasks came or went meanwhile, so the ticks may have been theirs")
        if abs(figures["tick_busy_pct"] - own_pct) < 40:
            self.skipTest("this kernel's ticks are not fooled")
        self.assertAlmostEqual(figures["busy_pct"], own_pct, delta=10)
        self.assertAlmostEqual(figures["accounted_busy_pct"], own_pct, delta=10)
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
