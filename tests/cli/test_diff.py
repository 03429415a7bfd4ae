"""--diff."""
import csv
import itertools
import math

from cli.files import BUSY, COMPARE, FileCase, dump, json_lines, objects, pair, pair_text
from harness import output, report, run

BUSY_COUNT, BUSY_BALANCED, BUSY_FAILED, IDLE_COUNT = 0, 1, 2, 11


def series(rates, **shape):
    """Dumps a second apart. Each of rates gives some columns' gain in that second."""
    totals = [0] * (45 if shape.get("version", 17) == 17 else 36)
    text = dump(1, counters=totals, **shape)
    for second, gains in enumerate(rates, 2):
        totals = [total + gains.get(column, 0) for column, total in enumerate(totals)]
        text += dump(second, counters=totals, **shape)
    return text


class Diff(FileCase):
    def diff(self, old, new, *options):
        self.paths = self.write(old, "old"), self.write(new, "new")
        rows = report("--diff", *self.paths, *options)["diff"]
        return {(row["scope"], row["name"]): row for row in rows}

    def test_rates_and_changes_of_real_runs(self):
        names = "v17-8cpu", "v17-8cpu-pipes"
        rows = self.diff(*map(pair_text, names))
        runs = [report("--replay", *pair(name)) for name in names]
        for level, scope in enumerate(("SMT", "MC", "NUMA")):
            old, new = (run["summary"]["levels"][level]["counters"]["idle_lb_count"] /
                        run["elapsed_s"] for run in runs)
            row = rows[scope, "idle_lb_count"]
            self.assertAlmostEqual(row["old_per_s"], old)
            self.assertAlmostEqual(row["new_per_s"], new)
            self.assertAlmostEqual(row["change_pct"], 100 * (new / old - 1))

    def test_run_length_cancels(self):
        rows = self.diff(dump(1) + dump(3), dump(1) + dump(50))
        self.assertEqual({row["change_pct"] for row in rows.values()}, {0})
        self.assertIn("Nothing changed", output("--diff", *self.paths))

    def test_the_largest_real_change_leads_and_tiny_counts_do_not(self):
        rows = self.diff(series([{BUSY_COUNT: 1000, BUSY_BALANCED: 1000, BUSY_FAILED: 1}]),
                         series([{BUSY_COUNT: 1100, BUSY_BALANCED: 3000, BUSY_FAILED: 9}]))
        self.assertEqual([(name, row["verdict"]) for (_, name), row in list(rows.items())[:3]],
                         [("busy_lb_balanced", "untested"), ("busy_lb_count", "untested"),
                          ("busy_lb_failed", "few-events")])

    def test_a_rise_from_zero_is_new(self):
        row = self.diff(series([{}]), series([{IDLE_COUNT: 50}]))["MC", "idle_lb_count"]
        self.assertEqual((row["new"], row["new_per_s"], row["change_pct"]), (True, 100, None))
        self.assertRegex(output("--diff", *self.paths),
                         r"MC +idle_lb_count +0 +100 +new +untested\n")

    def test_one_run_a_side_shows_the_changes_and_calls_none_real(self):
        rows = self.diff(*(series([{IDLE_COUNT: idle + i % 2} for i in range(20)])
                           for idle in (1000, 1100)))
        row = rows["MC", "idle_lb_count"]
        self.assertEqual((row["verdict"], round(row["change_pct"]), row["ci95_pct"]),
                         ("untested", 10, None))
        self.assertRegex(output("--diff", *self.paths), r"idle_lb_count .* \+10% +untested\n")
        done = run("--diff", *self.paths, "--fail-above", "idle_lb_count=1")
        self.assertEqual(done.returncode, 1)
        self.assertIn("with --vs", done.stderr)

    def test_levels_match_across_versions(self):
        rows = self.diff(series([{0: 100}], version=15), series([{IDLE_COUNT: 150}]))
        self.assertEqual(rows["MC", "idle_lb_count"]["change_pct"], 50)
        self.assertFalse([name for _, name in rows if "imbalance" in name])

    def test_levels_match_across_machines(self):
        rows = self.diff(series([{0: 100}], levels=[("DIE", range(2))]),
                         series([{0: 100}], cpus=range(4),
                                levels=[("MC", range(4)), ("PKG", range(4))]))
        self.assertEqual(rows["PKG", "busy_lb_count"]["change_pct"], 100)
        self.assertIsNone(rows["MC", "busy_lb_count"]["old_per_s"])
        self.assertIn("their number differs", output("--diff", *self.paths))

    def test_schedstats_that_were_off_are_no_change_to_zero(self):
        rows = self.diff(pair_text("v17-8cpu"), pair_text("v17-schedstats-off"))
        self.assertEqual(rows["MC", "idle_lb_count"]["verdict"], "unavailable")
        self.assertGreater(rows["all", "pcount"]["new_per_s"], 0)

    def test_cpus_are_selected(self):
        rows = self.diff(dump(1) + dump(3), dump(1) + dump(3), "-C", 1)
        self.assertEqual(rows["all", "pcount"]["old_per_s"], 9)

    def test_a_workload_narrows_the_rows_to_its_own_tasks(self):
        tasks = report("--replay", BUSY)["tasks"]
        task = max(tasks, key=lambda task: task["wait_s"] or 0)
        rows = report("--diff", BUSY, BUSY, "-w", task["pid"])["diff"]
        self.assertEqual({row["scope"] for row in rows}, {"tasks"})
        waited = next(row for row in rows if row["name"] == "wait_s")
        self.assertAlmostEqual(waited["new_per_run"], task["wait_s"])
        self.assertRegex(output("--diff", BUSY, BUSY, "-w", task["pid"], "--full"),
                         r"(?s)\ntasks +wait_s .*the tasks of -w")

    def test_openmetrics_has_each_change(self):
        self.diff(series([{IDLE_COUNT: 100}]), series([{IDLE_COUNT: 150}]))
        self.assertIn('schedtop_compare_change_ratio{scope="MC",name="idle_lb_count"} 0.5\n',
                      output("--diff", *self.paths, "--format", "openmetrics"))

    def test_single_dumps_say_that_they_count_since_boot(self):
        self.assertEqual(output("--diff", *pair("v17-8cpu")).count("since"), 2)

    def test_the_rest_of_the_json_is_the_newer_runs_report(self):
        result, alone = report("--diff", COMPARE, BUSY), report("--replay", BUSY)
        for key in ("elapsed_s", "cpus", "summary", "tasks", "findings"):
            self.assertEqual(result[key], alone[key])

    def test_csv_has_the_rows_of_the_json(self):
        rows = self.diff(pair_text("v15-8cpu"), BUSY.read_text())
        table = list(csv.DictReader(output("--diff", *self.paths, "--format", "csv").splitlines()))
        self.assertEqual([(line["scope"], line["name"]) for line in table], list(rows))
        for line, row in zip(table, rows.values()):
            self.assertEqual(bool(line["unavailable"]), row["verdict"] == "unavailable")
            for column in ("old_per_s", "new_per_s", "change_pct"):
                self.assertEqual(line[column], "" if row[column] is None else f"{row[column]:.10g}")


class SeveralRuns(FileCase):
    def dumps(self, side, gains, seconds=1):
        return [self.write(series([{IDLE_COUNT: gain}] * seconds), f"{side}{i}")
                for i, gain in enumerate(gains)]

    def row(self, old, new, *options):
        return next(row for row in report("--diff", *old, "--vs", *new, *options)["diff"]
                    if row["name"] == "idle_lb_count")

    def recording(self, name, elapsed_s=1.0, exit_status=0, schedulers=(), latency=None, **machine):
        """Of a command that kept half a CPU busy. The samples take the schedulers in turn."""
        header, *samples = objects(BUSY)
        header["machine"].update({"command": "make -j4", **machine})
        for sample in samples:
            sample["boot_id"] = name
        for sample, scheduler in zip(samples, itertools.cycle(schedulers)):
            sample["sched_ext"] = {"name": scheduler, "loads": "1"}
        for sample in samples if latency else ():
            sample["exact"] = {"lost": "0", "waits": " ".join("0" * 24), "latency": latency}
        times = {"elapsed_ns": elapsed_s, "run_ns": elapsed_s / 2, "seen_run_ns": elapsed_s / 2,
                 "seen_wait_ns": 0, "step_ns": 0.05}
        samples[-1]["command"] = {"pid": 7, "exit_status": exit_status,
                                  **{key: str(round(s * 1e9)) for key, s in times.items()}}
        return self.write(json_lines([header, *samples]), name)

    def test_the_interval_is_welchs_on_the_runs_means(self):
        old, new = (90000, 100000, 110000), (180000, 200000, 220000)
        row = self.row(self.dumps("old", old), self.dumps("new", new))
        self.assertEqual((row["old_per_s"], row["new_per_s"], row["verdict"]),
                         (200000, 400000, "real"))
        # Two rows differ, so it takes t(4) at 97.5%. Each mean's error is 10% / sqrt(3).
        factor = math.exp(3.495406 * 0.1 * math.sqrt(2 / 3))
        for bound, ratio in zip(row["ci95_pct"], (2 / factor, 2 * factor)):
            self.assertAlmostEqual(bound, 100 * (ratio - 1), places=2)

    def test_runs_that_are_not_shown_to_differ_are_not_called_equal(self):
        old, new = self.dumps("old", (900, 1000, 1100)), self.dumps("new", (1150, 1250, 1550))
        self.assertEqual(self.row(old, new)["verdict"], "unclear")
        self.assertRegex(" ".join(output("--diff", *old, "--vs", *new).split()),
                         r'\+32% unclear -[\d.]+\.\.\+\d+%.*"unclear": not shown to differ')
        self.assertEqual(self.row(old, new[:1])["verdict"], "untested")

    def test_copies_of_a_run_count_once(self):
        old, new = self.dumps("old", (1000,)), self.dumps("new", (1100,))
        self.assertEqual(self.row(old * 3, new * 3)["verdict"], "untested")

    def commands(self):
        """The new runs take half as long."""
        old, new = ([self.recording(f"run{s}", s) for s in times]
                    for times in ((9.9, 10, 10.1), (4.95, 5, 5.05)))
        return old, new

    def test_whole_commands_are_compared_per_run(self):
        old, new = self.commands()
        self.assertEqual([report("--diff", old[0], other, *options)["diff_per"]
                          for other, options in ((new[0], ()), (new[0], ("--per-second",)),
                                                 (BUSY, ()))], ["run", "second", "second"])

    def test_a_choice_of_cpus_leaves_out_the_command(self):
        old, new = self.commands()
        self.assertEqual(report("--diff", old[0], new[0], "-C", 0)["diff_command"], [])
        self.assertRegex(output("--diff", old[0], new[0], "-C", 0), r"cannot\s+be\s+narrowed")

    def test_a_command_that_failed_does_not_pass_a_limit(self):
        old, new = self.commands()
        done = run("--diff", *old, "--vs", *new, self.recording("crash", 5, 139), "--fail-above", 5)
        self.assertEqual(done.returncode, 1)
        self.assertIn("the command failed", done.stderr)

    def test_limits(self):
        slow, fast = self.commands()
        for old, new, limit, status in ((fast, slow, "50", 3), (fast, slow, "elapsed_s=50", 3),
                                        (fast, slow, "150", 0), (slow, fast, "0", 0),
                                        (fast, slow, "all:switches=0", 0), (fast, slow, "x=1", 1)):
            done = run("--diff", *old, "--vs", *new, "--fail-above", limit)
            self.assertEqual(done.returncode, status, (limit, done.stderr))

    def test_a_limit_is_not_blunted_by_the_other_rows(self):
        paths = [self.write(series([dict.fromkeys(range(IDLE_COUNT + 1), gain)] * 4), str(gain))
                 for gain in (9000, 10000, 11000, 13500, 15000, 16500)]
        done = run("--diff", *paths[:3], "--vs", *paths[3:], "--fail-above", "idle_lb_count=15")
        self.assertEqual(done.returncode, 3)

    def test_the_same_work_in_half_the_time_is_the_same_per_run(self):
        old, new = self.dumps("old", (1000, 1010, 990), 4), self.dumps("new", (2000, 2020, 1980), 2)
        self.assertEqual(self.row(old, new)["change_pct"], 100)
        row = self.row(old, new, "--per-run")
        self.assertEqual((row["old_per_run"], row["new_per_run"], row["change_pct"]),
                         (8000, 8000, 0))

    def test_the_text_leads_with_the_machines_and_the_command_in_72_columns(self):
        old = [self.recording(f"old{s}", s, kernel="6.12") for s in (9.9, 10, 10.1)]
        new = [self.recording(f"new{s}", s, kernel="7.3") for s in (4.95, 5, 5.05)]
        text = output("--diff", *old, "--vs", *new, "--full")
        self.assertRegex(text, r"^old  3 runs .*Linux 6.12.*\nnew  3 runs .*Linux 7.3.*\n"
                               r"ran  make -j4\n\n2 of .*\n\n.*\n"
                               r"elapsed +10.0s +5.00s +-50% +real -51..-49%\n")
        self.assertLessEqual(max(map(len, text.splitlines())), 72)

    def edited(self, name, index, **command):
        header, *samples = objects(self.recording(name))
        samples[index]["command"] = {**samples[-1]["command"], **command}
        return self.write(json_lines([header, *samples]), name)

    def test_a_lower_bound_of_cpu_time_is_not_compared(self):
        rows = report("--diff", self.recording("old", 2),
                      self.edited("new", -1, lower_bound=True))["diff_command"]
        self.assertEqual([row["change_pct"] for row in rows], [-50, None, None])

    def test_the_end_of_a_command_is_not_compared_with_a_whole_one(self):
        result = report("--diff", self.recording("old"),
                        self.edited("new", 0, elapsed_ns="500000000"))
        self.assertFalse(result.get("diff_command"))
        self.assertIn("begins after its command did", "".join(result["diff_warnings"]))

    def test_a_run_that_was_cut_short_passes_no_limit(self):
        old, new = self.commands()
        cut = self.edited("cut", -1, exit_status=None)
        done = run("--diff", *old, "--vs", *new, cut, "--fail-above", 5)
        self.assertEqual(done.returncode, 1)
        self.assertIn("some runs hold a whole command", done.stderr)

    def test_markdown_has_the_cells_of_the_text_and_keeps_a_command_as_text(self):
        old, new = ([self.recording(f"run{s}", s, command="a | <b> *c*") for s in times]
                    for times in ((9.9, 10, 10.1), (4.95, 5, 5.05)))
        text = output("--diff", *old, "--vs", *new, "--format", "markdown", "--full")
        self.assertIn("- **ran** ``` a | <b> *c* ```\n", text)
        self.assertIn("| elapsed | 10.0s | 5.00s | **-50%** | **real -51..-49%** |\n", text)
        self.assertRegex(output("--diff", old[0], BUSY, "--format", "markdown"),
                         r"(?m)^- \*\*Warning:\*\* The commands differ")

    def test_each_side_names_its_sched_ext_scheduler(self):
        own, fifo = self.recording("own"), self.recording("fifo", schedulers=["fifo"])
        result = report("--diff", own, fifo)
        self.assertEqual((result["old"]["scheduler"], result["new"]["scheduler"]), (None, "fifo"))
        self.assertRegex(" ".join(output("--diff", own, fifo).split()), " new .*sched_ext fifo")
        for runs, words in (((own, fifo), "several schedulers"),
                            ((self.recording("both", schedulers=["fifo", ""]),), "came or went")):
            self.assertIn(words, "".join(report("--diff", own, "--vs", *runs)["diff_warnings"]))

    def timed(self, name, bucket, max_ns):
        """98 waits of 1 us an interval, and two longer ones. Bucket 32 + 8n begins at 2^n us."""
        waits = {"times": f"{max_ns * 3} {max_ns}", "buckets": [f"32 98 {bucket} 2"]}
        return self.recording(name, latency={"hook_ns": "0", "cpus": [{"cpu": 0, **waits}],
                                             "threads": [{"pid": 7, "tid": 7, **waits}]})

    def test_percentiles_of_waits(self):
        old = [self.timed(f"old{i}", 32 + 8 * 10, 1100000 + i) for i in range(3)]
        new = [self.timed(f"new{i}", 32 + 8 * 12, 4400000 + i) for i in range(3)]
        rows = {row["name"]: row for row in report("--diff", *old, "--vs", *new)["diff_latency"]}
        self.assertEqual([row["verdict"] for row in rows.values()],
                         ["same", "real", "untested", "untested"])
        self.assertAlmostEqual(rows["p99_s"]["old_per_run"], 1.0625 * 1024e-6)
        self.assertAlmostEqual(rows["max_s"]["new_per_run"], 4400002e-9)
        self.assertRegex(output("--diff", *old, "--vs", *new),
                         r"\np99 +1.1ms +4.4ms +\+300% +real \+\d+..\+\d+%\n")

    def test_waits_that_one_side_did_not_time_are_unavailable(self):
        plain = self.recording("plain")
        self.assertEqual(report("--diff", plain, plain)["diff_latency"], [])
        result = report("--diff", plain, self.timed("timed", 112, 1100000))
        self.assertEqual({row["verdict"] for row in result["diff_latency"]}, {"unavailable"})
        self.assertIn("--latency", "".join(result["diff_warnings"]))

    def test_warnings(self):
        a, b, c = (self.recording(name, cpu_model="Zen") for name in "abc")
        for one, expected in ((self.recording("d"), None),
                              (self.recording("e", command="make -j8"), "commands differ"),
                              (self.recording("f", cpu_model="Xeon"), "models differ: Zen in"),
                              (self.recording("g", hz=1000), "HZ differs"),
                              (self.recording("h", kernel="9.9"), "several kernels"),
                              (self.recording("i", exit_status=2), "failed in .*i, with status 2"),
                              (c, "the same run")):
            with self.subTest(expected):
                warnings = report("--diff", a, b, "--vs", c, one)["diff_warnings"]
                self.assertEqual(len(warnings), bool(expected), warnings)
                self.assertRegex("".join(warnings), expected or "^$")

    def test_wrong_calls(self):
        for arguments, words in ((("--diff", "a", "b", "c"), "--vs"),
                                 (("--diff", "a", "b", "--vs"), "goes between"),
                                 (("--vs", "--diff", "a", "b"), "goes between"),
                                 (("--diff", "a", "--vs", "b", "--vs", "c"), "given twice"),
                                 (("--replay", "a", "--vs", "b"), "does not go with")):
            self.assertFails(arguments, words, status=2)
