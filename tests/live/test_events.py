"""-e with the events that need no PMU. tests/vm/test_arm.py has those that do."""
from pathlib import Path

from harness import output, report, require, run
from live.support import WORKLOAD, LiveCase


def writes(count):
    return f"dd if=/dev/zero of=/dev/null bs=1 count={count} status=none"


class Events(LiveCase):
    def commands(self, events):
        require("perf-tasks")
        result = report("--compare-run", writes(100), writes(300), "--runs", 2, "-e", events)
        return [result["compare"][side]["counters"] for side in "ab"]

    def test_software_events_agree_with_the_resource_usage(self):
        for counters in self.commands("minor-faults,{faults,major-faults}"):
            self.assertEqual(counters["minor-faults"] + counters["major-faults"],
                             counters["faults"])
            self.assertAlmostEqual(counters["faults"] / counters["page-faults"], 1, delta=0.3)

    def test_a_tracepoint_counts_exactly(self):
        event = "syscalls:sys_enter_write"
        try:
            Path("/sys/kernel/tracing/events", *event.split(":"), "id").read_text()
        except OSError as error:
            self.skipTest(f"tracefs cannot be read: {error.strerror}")
        self.assertEqual([counters[event] for counters in self.commands(event)], [100, 300])

    def test_a_recording_gives_them_to_every_output(self):
        sides = [self.start(WORKLOAD, "work", 100, ms).pid for ms in (1, 2)]
        path = self.tmp / "run.jsonl"
        output("--compare", *sides, "-e", "cpu-clock", "--event", "software/config=5,config1=0/u",
               "--record", path, "-d", 0.1, "-n", 3)
        for form in ("text", "csv", "openmetrics"):
            self.assertIn("software/config=5,config1=0/u",
                          output("--replay", path, "--report", "--format", form), form)
        counters = report("--replay", path)["compare"]["b"]["counters"]
        require("perf-tasks")
        # Only perf's clock includes the time that a hypervisor stole.
        self.assertGreater(counters["cpu-clock"], counters["task-clock"] / 2)
        self.assertLess(counters["cpu-clock"], 10000)

    def test_an_unknown_name_is_a_wrong_call(self):
        done = run("--compare-run", "true", "true", "-e", "minor-fualts")
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stderr, "minor-fualts: .*did you mean minor-faults")
