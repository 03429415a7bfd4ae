"""Who ran where and who waited, by polling."""
import json
import os
import shutil
import statistics
import subprocess
import time
import unittest

from harness import output, report, run
from live.support import (FIRST, LAST, WORKLOAD, LiveCase, cpu, needs_two_cpus, pinned, run_s,
                          stolen_s, task)


class Shares(LiveCase):
    @needs_two_cpus
    def test_a_task_that_moves_is_split_between_its_cpus(self):
        window, clocks = self.measure((WORKLOAD, "-t", 4, "two-cpus", FIRST, LAST, 2000), "-d", 0.1)
        for number, own_s in zip((FIRST, LAST), clocks["per_cpu_s"]):
            share = task(cpu(window, number), clocks["pid"])
            self.assertAlmostEqual(share["share_pct"], 100 * own_s / window["elapsed_s"], delta=5)
            self.assertIn("share_pct", share["estimated"])

    def test_a_task_that_stays_is_not_an_estimate(self):
        worker = self.start(*pinned(LAST, "work", 20, 5))
        window = report("-d", 1.5)
        self.assertNotIn("estimated", task(cpu(window, LAST), worker.pid))
        self.assertEqual([entry["cpu"] for entry in window["cpus"] if task(entry, worker.pid)],
                         [LAST])

    def test_each_cpu_lists_its_longest_runner_first(self):
        light = self.start(*pinned(LAST, "work", 100, 2))
        heavy = self.start(*pinned(LAST, "work", 100, 20))
        tids = [entry["tid"] for entry in cpu(report("-d", 0.5), LAST)["tasks"]]
        self.assertLess(tids.index(heavy.pid), tids.index(light.pid))

    def test_a_spinner_is_credited_in_full(self):
        window, clocks = self.measure(pinned(LAST, "-t", 1, "spin", 1), "-d", 0.2)
        self.assertAlmostEqual(task(window, clocks["pid"])["run_s"], clocks["cpu_s"], delta=0.02)

    def test_a_command_shorter_than_the_delay_has_its_own_row(self):
        window, clocks = self.measure((WORKLOAD, "-n", "brief", "burn", 100), "-d", 60)
        row = task(window, clocks["pid"])
        self.assertEqual(row["comm"], "brief")
        self.assertAlmostEqual(row["run_s"], clocks["cpu_s"], delta=0.02)


class ShortLives(LiveCase):
    def assert_none_lost(self, mode, *options):
        window, clocks = self.measure((WORKLOAD, "-t", 1.5, mode, 50, 6), "-d", 0.5, *options)
        true_s = clocks["cpu_s"] + clocks["children_s"]
        seen_s = sum(entry["run_s"] for entry in window["tasks"]
                     if entry["pid"] == clocks["pid"] or entry["comm"] == "short-child")
        self.assertLess(seen_s, true_s / 2)
        self.assertGreater(seen_s + window["summary"]["unattributed_s"], 0.85 * true_s)
        return window

    def test_processes_between_polls_get_a_row_that_makes_up_the_busy_time(self):
        window = self.assert_none_lost("forks")
        busy_s = sum(entry["busy_pct"] for entry in window["cpus"]) / 100 * window["elapsed_s"]
        self.assertLess(sum(entry["run_s"] for entry in window["tasks"])
                        + window["summary"]["unattributed_s"],
                        1.05 * (busy_s + stolen_s(window)) + 0.05)

    def test_the_text_report_shows_the_row(self):
        self.assertRegex(output("--full", "--", WORKLOAD, "-t", 0.5, "forks", 50, 10),
                         r"\((came and went|hidden or gone|mostly the command)\)")


class Waits(LiveCase):
    @unittest.skipUnless(shutil.which("pidstat"), "pidstat is not installed")
    def test_wait_agrees_with_pidstat(self):
        victim, *_ = [self.start(*pinned(LAST, "spin", 1)) for _ in range(3)]
        peer = self.spawn("pidstat", "-u", "-p", victim.pid, 3, 1, stdout=subprocess.PIPE,
                          text=True, env={**os.environ, "LC_ALL": "C"})
        ours = task(report("-d", 1, "-n", 3), victim.pid)
        heading, figures = [line.split() for line in peer.stdout.readlines()[2:4]]
        self.assertGreater(ours["wait_pct"], 60)
        self.assertAlmostEqual(ours["wait_pct"], float(figures[heading.index("%wait")]), delta=3)

    def test_a_wait_of_many_intervals_is_neither_a_spike_nor_counted_twice(self):
        self.start(*pinned(LAST, "spin", 1))
        victim = self.start("nice", "-n", 19, *pinned(LAST, "spin", 1))
        windows = self.batch("-d", 0.02, "-n", 100)
        rows = [task(window, victim.pid) for window in windows]
        for window, row in zip(windows, rows):
            self.assertLessEqual(row["wait_s"], window["elapsed_s"] + 0.05)
        listed_s = sum(row["wait_s"] + row["run_s"] for row in rows)
        self.assertAlmostEqual(listed_s / sum(window["elapsed_s"] for window in windows), 0.95,
                               delta=0.1)


def runnable_s(pid):
    """Its run time and its wait, by the kernel."""
    with open(f"/proc/{pid}/schedstat") as schedstat:
        return sum(map(int, schedstat.read().split()[:2])) / 1e9


class Jitter(LiveCase):
    def test_it_breaks_step_with_a_periodic_workload(self):
        """In step, polls would find it runnable always or never."""
        worker = self.start(*pinned(LAST, "duty", 50, 25))
        runnable_before_s, start_s = runnable_s(worker.pid), time.monotonic()
        windows = self.batch("--jitter", "-d", 0.05, "-n", 200, "-p", worker.pid)
        duty = (runnable_s(worker.pid) - runnable_before_s) / (time.monotonic() - start_s)
        rows = [task(window, worker.pid) for window in windows]
        periods = [window["elapsed_s"] for window in windows]
        if abs(duty - 0.5) > 0.05:
            self.skipTest(f"the machine is so busy that the duty cycle was {duty:.0%}")
        self.assertAlmostEqual(statistics.mean(row["runnable_pct"] for row in rows), 50, delta=25)
        self.assertAlmostEqual(statistics.mean(periods), 0.05, delta=0.005)
        self.assertGreater(statistics.stdev(periods), 0.01)

    def test_without_it_polls_keep_to_their_grid(self):
        periods = [window["elapsed_s"] for window in self.batch("-d", 0.05, "-n", 20)]
        self.assertAlmostEqual(statistics.median(periods), 0.05, delta=0.003)


class Description(LiveCase):
    def test_policy_priority_affinity_and_switches(self):
        worker = self.start("chrt", "--batch", 0, "nice", "-n", 40, *pinned(LAST, "work", 20, 0))
        before = worker.clocks()
        row = task(report("-d", 0.5), worker.pid)
        rounds = worker.clocks()["rounds"] - before["rounds"]
        self.assertEqual((row["policy"], row["priority"], row["affinity"], row["last_cpu"]),
                         ("batch", 19, str(LAST), LAST))
        self.assertEqual(row["counters"]["nr_migrations"], 0)
        self.assertTrue(0 < row["counters"]["nr_voluntary_switches"] <= rounds + 1)

    def test_any_name_stays_text_and_spoils_no_figure(self):
        names = ["a) R 1 (b", "two\nlines", "\x1b[2J\x07", '"quoted\\', "=1+1", " ",
                 "\nnr_wakeups : 9", "\udcff\udcfebytes"]
        workers = [self.start(*pinned(LAST, "-n", name, "work", 20, 1)) for name in names]
        only = ("-d", 0.3, "-p", ",".join(str(worker.pid) for worker in workers))
        window = report(*only)
        for name, worker in zip(names, workers):
            row = task(window, worker.pid)
            self.assertEqual(row["comm"], os.fsencode(name).decode(errors="replace"))
            self.assertEqual((row["last_cpu"], row["policy"]), (LAST, "other"))
        self.assertEqual(len({row["counters"]["nr_wakeups"] is None for row in window["tasks"]}), 1)
        for form in ("text", "csv", "openmetrics"):
            self.assertNotRegex(output("--full", "--format", form, *only), "[\x1b\x07]")
        replayed = report("--replay", "-", input=output("--record", "-", "-n", 1, *only))
        for worker in workers:
            self.assertEqual(task(replayed, worker.pid)["comm"], task(window, worker.pid)["comm"])


class Selection(LiveCase):
    def test_pids_are_shown_even_asleep_and_nothing_else_is(self):
        sleeper, spinner = self.start(WORKLOAD, "sleep", 3), self.start(WORKLOAD, "spin", 2)
        self.start(WORKLOAD, "spin", 1)
        window = report("-d", 0.3, "-p", f"{sleeper.pid},{spinner.pid}")
        self.assertCountEqual([row["pid"] for row in window["tasks"]],
                              [sleeper.pid] * 3 + [spinner.pid] * 2)
        self.assertLess(run_s(window, sleeper.pid), 0.01)
        self.assertGreater(run_s(window, spinner.pid), 0.01)

    def test_a_pid_that_is_not_there_is_named(self):
        done = run("-d", 0.01, "-p", 99999999, "--format", "json")
        self.assertIn("there is no process 99999999", done.stderr)
        self.assertEqual(json.loads(done.stdout)["tasks"], [])

    @needs_two_cpus
    def test_cpus_bring_their_own_tasks(self):
        here, there = (self.start(*pinned(number, "work", 20, 2)) for number in (LAST, FIRST))
        window = report("-d", 0.3, "-C", LAST)
        self.assertEqual([entry["cpu"] for entry in window["cpus"]], [LAST])
        self.assertEqual(window["summary"]["busy_pct"], window["cpus"][0]["busy_pct"])
        self.assertIsNotNone(task(window, here.pid))
        self.assertIsNone(task(window, there.pid))

    def test_cpus_that_are_not_there_are_refused(self):
        done = run("-d", 0.01, "-C", 8191)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("none of the CPUs", done.stderr)
