"""A recorder that is left on: kills, a second recorder, and the metrics file."""
import json
import os
import random
import subprocess
import time

from cli.files import needs, needs_libzstd
from harness import SCHEDTOP, Case, output, run, wait_for


def samples_of(text):
    return {sample["monotonic_ns"] for sample in map(json.loads, text.splitlines())
            if "monotonic_ns" in sample}


@needs_libzstd
class Recorder(Case):
    def start(self, *args):
        known = set(self.tmp.glob("*.zst"))
        process = self.spawn(SCHEDTOP, "--record-dir", self.tmp, "--keep-priority", *args)
        wait_for(lambda: any(path.stat().st_size for path in set(self.tmp.glob("*.zst")) - known),
                 "the first sample")
        return process

    def finished_samples(self):
        """As zstd itself reads them."""
        texts = (subprocess.run(["zstd", "-dc", path], capture_output=True, text=True).stdout
                 for path in self.tmp.glob("*.zst"))
        return set().union(*(samples_of(text[:text.rfind("\n") + 1]) for text in texts))

    @needs("zstd")
    def test_kills_lose_no_finished_sample(self):
        """SCHEDTOP_KILLS says how many."""
        dice, kills = random.Random(1), int(os.environ.get("SCHEDTOP_KILLS", 5))
        for _ in range(kills):
            process = self.start("-d", 0.002)
            time.sleep(dice.uniform(0, 0.15))
            process.kill()
            process.wait()
        finished = self.finished_samples()
        self.assertGreaterEqual(len(finished), kills)
        done = run("--replay", self.tmp, "--record", "-")
        # zstd 1.5.4 may hold back the end of a torn frame, so it can give fewer than there are.
        self.assertEqual(finished - samples_of(done.stdout), set())
        self.assertRegex(done.stderr, r"\A.*its recorder was killed.*\n\Z")
        numbers = [int(sample["sequence"]) for sample in map(json.loads, done.stdout.splitlines())
                   if "sequence" in sample]
        restarts = [new for old, new in zip(numbers, numbers[1:]) if new != old + 1]
        self.assertEqual(restarts, [numbers[0]] * (kills - 1))

    @needs("zstd")
    def test_a_sample_is_in_the_file_before_the_next_is_taken(self):
        self.start("-d", 3600)
        self.assertEqual(len(self.finished_samples()), 1)

    def test_a_second_recorder_is_refused(self):
        first = self.start()
        done = run("--record-dir", self.tmp, "-n", 1)
        self.assertEqual(done.returncode, 1)
        self.assertIn("already recording", done.stderr)
        first.terminate()
        self.assertEqual(first.wait(), 0)
        output("--record-dir", self.tmp, "-n", 1, "-d", 0.01)


class MetricsFile(Case):
    def test_it_appears_whole_and_is_replaced_at_the_end(self):
        path = self.tmp / "schedtop.prom"
        process = self.spawn(SCHEDTOP, "--metrics-file", path, "-d", 0.05, umask=0o077)
        wait_for(path.exists, "the file")
        first = path.read_text()
        self.assertRegex(first, r"(?ms)^schedtop_cpu_busy_ratio.*^# EOF\n\Z")
        self.assertEqual(path.stat().st_mode & 0o777, 0o644)
        process.terminate()
        self.assertEqual((process.wait(), list(self.tmp.iterdir())), (0, [path]))
        self.assertNotEqual(path.read_text(), first)
