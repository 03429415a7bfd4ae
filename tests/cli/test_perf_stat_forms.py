"""Saved perf stat output in its less usual forms, each compared with itself."""
import csv

from cli.files import CONVERTERS, FileCase
from harness import output, report

SLOT_KINDS = ("backend_bound", "frontend_bound", "retiring", "bad_speculation")


def compare(name):
    path = CONVERTERS[0].with_name(f"{name}.txt")
    return report("--compare", path, path)


def side(name):
    return compare(name)["compare"]["a"]


class Forms(FileCase):
    def test_shares_over_100_never_scale_a_count_down(self):
        self.assertEqual(side("hybrid-shares-over-100")["counters"]["cycles"], 52e9)

    def test_shares_of_slots(self):
        for name, shares in (("arm-percent-of-slots", [50, 15, 30, 5]),
                             ("topdown-table", [50, 15, 30, 5]),
                             ("hybrid-topdown-one-core-type", [45, 20, 25, 10])):
            metrics = side(name)["metrics"]
            self.assertEqual([metrics[f"{kind}_slots_pct"] for kind in SLOT_KINDS], shares, name)

    def test_a_duration_of_zero_was_not_recorded(self):
        result = compare("csv-duration-zero")
        self.assertEqual(result["compare"]["a"]["counters"]["task-clock"], 800)
        self.assertIn("does not hold it", result["unavailable"]["cpus_utilized"])

    def test_events_that_never_ran_give_no_verdict(self):
        result = compare("csv-zero-running-time")["compare"]
        self.assertIsNone(result["a"]["counters"]["task-clock"])
        self.assertIsNone(result["a"]["counters"]["cycles"])
        self.assertIsNone(result["verdict"]["ratio"])
        self.assertIn("task-clock was not counted", result["verdict"]["missing"])

    def test_equal_elapsed_times_are_no_difference(self):
        self.assertIn("no clear difference in elapsed time",
                      str(compare("topdown-table")["compare"]["verdict"]))

    def test_a_paste_without_its_footer_is_read_with_a_warning(self):
        result = compare("text-without-footer")["compare"]
        counters = result["a"]["counters"]
        self.assertEqual((counters["task-clock"], counters["cycles"]), (40, 120e6))
        self.assertIn("may be cut short", " ".join(result["verdict"]["warnings"]))


class WholeCpus(FileCase):
    def test_task_clock_that_could_include_idle_time_has_a_warning(self):
        for text, warned in (
                ("215.59,msec,task-clock,215588602,100.00,1.997,CPUs utilized\n", True),
                ("215.59,msec,task-clock,215588602,100.00,,\n", True),
                ('{"counter-value" : "215.59", "unit" : "msec", "event" : "task-clock"}\n', True),
                ("3.52,msec,task-clock,3521245,100.00,0.031,CPUs utilized\n", False),
                ("Performance counter stats for 'make':\n215.59 msec task-clock\n", False)):
            path = self.write(text)
            verdict = report("--compare", path, path)["compare"]["verdict"]
            self.assertEqual("includes idle time" in " ".join(verdict["warnings"]), warned, text)


class OtherEvents(FileCase):
    ODD = 'my-event,"a|b":u'

    def files(self, *sides):
        return [self.write("".join(f"{count};;{name};9;100.00;;\n" for name, count in side.items()),
                           f"side-{i}") for i, side in enumerate(sides)]

    def test_every_output_shows_what_the_files_share(self):
        paths = self.files({self.ODD: 100, "cache-misses": 7, "r1a8": 1},
                           {"cache-misses": 21, self.ODD: 150})
        changes = report("--compare", *paths)["compare"]["changes"]
        self.assertEqual((changes[self.ODD]["ratio"], changes["cache-misses"]["ratio"]), (1.5, 3))
        text, table, metrics, markdown = (output("--compare", *paths, "--format", form)
                                          for form in ("text", "csv", "openmetrics", "markdown"))
        self.assertRegex(text, r'":u\s+100 +150 +\+50')
        self.assertRegex(text, r"cache refs missed +7 +21")
        self.assertIn("r1a8 is missing: the input does not hold it", " ".join(text.split()))
        self.assertEqual([row["value"] for row in csv.DictReader(table.splitlines())
                          if row["metric"] == self.ODD], ["100", "150"])
        self.assertIn(r'event="my-event,\"a|b\":u"} 150', metrics)
        self.assertIn(r'my-event,"a\|b":u | 100 | 150 |', markdown)

    def test_more_events_than_fit_are_not_dropped_in_silence(self):
        events = {f"r{i}": i for i in range(1, 66)}
        result = report("--compare", *self.files(events, events))["compare"]
        self.assertEqual(result["b"]["counters"]["r64"], 64)
        self.assertIn("events are left out", " ".join(result["verdict"]["warnings"]))
