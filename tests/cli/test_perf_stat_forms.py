"""Saved perf stat output in its less usual forms, each compared with itself."""
from cli.files import CONVERTERS, FileCase
from harness import report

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

    def test_a_paste_without_its_footer_is_read_with_a_warning(self):
        result = compare("text-without-footer")["compare"]
        counters = result["a"]["counters"]
        self.assertEqual((counters["task-clock"], counters["cycles"]), (40, 120e6))
        self.assertIn("may be cut short", " ".join(result["verdict"]["warnings"]))
