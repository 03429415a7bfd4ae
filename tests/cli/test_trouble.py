"""Recordings of a machine in trouble: late polls, a wall clock that is set, missing figures."""
import json

from cli import services
from cli.files import BUSY, json_lines, objects
from harness import DATA, ROOT, Case, output, report
from invariants import checked


class Trouble(Case):
    def edited(self, change):
        """The busy recording, after change(index, sample) has seen each sample."""
        header, *samples = objects(BUSY)
        for index, sample in enumerate(samples):
            change(index, sample)
        path = self.tmp / "edited.jsonl"
        path.write_text(json_lines([header, *samples]))
        return path

    def text(self, path):
        return " ".join(output("--replay", path, "--report").split())

    def test_a_step_of_the_wall_clock_is_said_and_changes_no_rate(self):
        plain = report("--replay", BUSY)
        self.assertEqual(plain["summary"]["clock_step_s"], 0)
        for step_s, words in ((5 * 3600, "5:00:00 forward"), (-90, "1:30 back")):
            def set_clock(index, sample):
                step_ns = (index > 1) * step_s * 10**9
                sample["realtime_ns"] = str(int(sample["realtime_ns"]) + step_ns)

            path = self.edited(set_clock)
            stepped = report("--replay", path)
            self.assertAlmostEqual(stepped["summary"]["clock_step_s"], step_s, delta=0.1)
            self.assertEqual(stepped["cpus"], plain["cpus"])
            self.assertIn(f"The wall clock jumped {words}", self.text(path))

    def test_late_polls_are_counted_and_said(self):
        path = self.edited(lambda index, sample: sample.update(late_ns=str((index == 2) * 10**9)))
        self.assertEqual(report("--replay", path)["summary"]["late_polls"], 1)
        self.assertRegex(self.text(path), r"1 of \d+ polls came late, by up to 1.0*s")

    def test_a_recording_that_does_not_say_has_no_count_of_late_polls(self):
        self.assertIsNone(report("--replay", BUSY)["summary"]["late_polls"])

    def test_the_wait_of_a_process_whose_threads_exited_is_marked(self):
        header, *samples = map(json.loads, services.recording(services.PROCESSES[:8]).splitlines())
        for exited_ns, mark in ((0, ""), (10**8, "~")):
            samples[-1]["threads"][0]["exited_threads_ns"] = str(exited_ns)
            text = output("--replay", "-", "-p", 11, input=json_lines([header, *samples]))
            self.assertIn(f"nginx 11 waited {mark}900ms", text)

    def test_every_interval_of_every_recording_adds_up(self):
        for path in [*DATA.glob("**/*.jsonl"), ROOT / "data/demo.jsonl"]:
            with self.subTest(path.name):
                lines = output("--replay", path, "--batch", "--format", "json").splitlines()
                self.assertTrue([checked(json.loads(line)) for line in lines])
                report("--replay", path)
