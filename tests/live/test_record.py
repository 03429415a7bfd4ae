"""A live recording loses no finished sample, however it ends."""
import json
import os
import resource
import subprocess

from harness import SCHEDTOP, output, report, run, wait_for
from live.support import WORKLOAD, LiveCase, needs_root, task


class Record(LiveCase):
    def assert_every_finished_sample_replays(self, path):
        header_and_first_sample = 2
        intervals = path.read_bytes().count(b"\n") - header_and_first_sample
        self.assertGreater(intervals, 0)
        self.assertEqual(report("--replay", path)["intervals"], intervals)

    def test_a_replay_gives_the_workloads_own_time(self):
        path = self.tmp / "run.jsonl"
        said = output("--record", path, "-d", 0.1, "--", WORKLOAD, "burn", 300)
        clocks = json.loads(said.splitlines()[-1])
        self.assertAlmostEqual(task(report("--replay", path), clocks["pid"])["run_s"],
                               clocks["cpu_s"], delta=0.02)

    def test_it_holds_no_environment_and_no_command_line_but_the_launched_one(self):
        other = self.spawn("sh", "-c", "while :; do :; done # hunter2")
        text = output("--record", "-", "--", "sh", "-c", "sleep 0.3 # launched",
                      env={**os.environ, "SECRET": "hunter2"})
        self.assertIsNotNone(task(report("--replay", "-", "--full", input=text), other.pid))
        self.assertIn("# launched", text)
        self.assertNotIn("hunter2", text)

    def test_kill_9(self):
        path = self.tmp / "killed.jsonl"
        process = self.schedtop("--record", path, "-d", 0.01)
        wait_for(lambda: path.exists() and path.read_bytes().count(b"\n") > 10, "ten samples")
        process.kill()
        process.wait()
        self.assert_every_finished_sample_replays(path)

    def test_a_file_size_limit(self):
        path = self.tmp / "limited.jsonl"
        limit = 8 * len(output("--record", "-", "-d", 0.01, "-n", 1))
        done = run("--record", path, "-d", 0.01,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
        self.assertEqual(done.returncode, 1)
        self.assertIn(f"cannot write {path}: File too large", done.stderr)
        self.assert_every_finished_sample_replays(path)

    @needs_root
    def test_a_disk_that_fills(self):
        disk = self.tmp / "disk"
        disk.mkdir()
        size = 8 * len(output("--record", "-", "-d", 0.01, "-n", 1))
        script = ('mount -t tmpfs -o size="$2" none "$1" || exit 77; '
                  '"$0" --record "$1/r" -d 0.01; status=$?; cp "$1/r" "$1/../r"; exit $status')
        done = subprocess.run(["unshare", "--mount", "sh", "-c", script, SCHEDTOP, disk, str(size)],
                              capture_output=True, text=True, timeout=60)
        if done.returncode == 77 or done.stderr.startswith("unshare:"):
            self.skipTest("no private mount can be made here")
        self.assertEqual(done.returncode, 1)
        self.assertIn("No space left on device", done.stderr)
        self.assert_every_finished_sample_replays(self.tmp / "r")

    def test_every_output_fails_aloud_on_a_full_device(self):
        for options in (("--record", "-"), ("--snapshot", "-"), ("--batch",), ("--report",)):
            with self.subTest(options), open("/dev/full", "w") as full:
                done = run(*options, "-d", 0.01, stdout=full)
                self.assertEqual(done.returncode, 1)
                self.assertIn("No space left on device", done.stderr)

    def test_a_write_error_is_not_hidden_by_a_command_that_succeeds(self):
        self.assertEqual(run("--record", "/dev/full", "--", "true").returncode, 1)

    def test_a_pipe_replays_as_it_is_recorded(self):
        recorder = self.schedtop("--record", "-", "-d", 0.05)
        viewer = self.schedtop("--replay", "-", "--batch", "--format", "json",
                               stdin=recorder.stdout)
        self.assertEqual(json.loads(viewer.stdout.readline())["intervals"], 1)
        self.assertIsNone(recorder.poll())
        recorder.terminate()
        self.finish(viewer)
