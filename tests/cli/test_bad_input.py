"""Input of the wrong kind, and input past the limits."""
import gzip
import json
import lzma
import random
import subprocess

from cli.files import BUSY, CONVERTERS, MIB, FileCase, dump, memory_cap, objects
from harness import output


class WrongKind(FileCase):
    def test_every_reader_names_the_file_and_the_cause(self):
        text = dump(1)
        causes = {b"": "empty", b" \r\n\n": "empty", random.Random(1).randbytes(5000): "binary",
                  gzip.compress(text.encode()): "zcat", lzma.compress(text.encode()): "xzcat",
                  b"\x28\xb5\x2f\xfd\0": "zstdcat", text.encode("utf-16"): "UTF-16",
                  b"PERFILE2\0\0": "perf.data", b"a,b\n1,2\n": "not "}
        for content, cause in causes.items():
            path = self.write(content)
            for call in (["--replay", path], ["--diff", BUSY, path],
                         ["--compare", CONVERTERS[0], path]):
                with self.subTest(cause=cause, option=call[0]):
                    self.assertFails(call, f"{path}: ", cause)

    def test_a_missing_file(self):
        for call in (["--replay"], ["--diff", BUSY], ["--compare", CONVERTERS[0]]):
            self.assertFails([*call, self.tmp / "none"], self.tmp / "none", "No such file")

    def test_a_file_for_another_option_is_sent_there(self):
        self.assertRefused(CONVERTERS[0].read_text(), "--compare")
        self.assertRefused('{"counter-value" : "1", "event" : "cycles"}\n', "--compare")
        self.assertRefused(output("--replay", BUSY, "--format", "json"), "is a report", "--record")
        self.assertRefused('{"name": "package"}', "line 1", "not a schedtop")
        for path in (BUSY, self.write(dump(1))):
            self.assertFails(["--compare", path, path], "not perf stat output", "--diff")

    def test_a_cut_perf_stat_file(self):
        path = self.write(CONVERTERS[0].read_text()[:500])
        self.assertFails(["--compare", path, path], f"{path}: line ", "cut short")


class Limits(FileCase):
    def sparse(self, start, size):
        path = self.write(start)
        with open(path, "r+b") as file:
            file.truncate(size)
        return path

    def endless(self, *command):
        return self.spawn(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout

    def test_the_largest_machine_is_read_and_a_larger_refused(self):
        every = range(8192)
        result = self.replay(dump(1, every, []) + dump(2, every, []), "-C", 8191)
        self.assertEqual(result["cpus"][0]["counters"]["pcount"], 9)
        self.assertRefused(dump(1, [8192], []), "line 3", "below 8192")
        self.assertRefused(dump(1, levels=[("MC", [0, 8192])]), "line 4", "below 8192")
        self.assertRefused(dump(1, levels=[("MC", [0, 1])] * 17), "line 20", "16 levels")

    def test_numbers_past_their_width(self):
        self.assertRefused(dump(1, counters=[2**32] * 45), "line 4", "32-bit")
        self.assertRefused(dump(1).replace("cpu0 1", f"cpu0 {2**64}"), "line 3", "not a counter")

    def test_huge_files_are_refused_unread(self):
        cap = memory_cap(128 * MIB)
        path = self.sparse(dump(1) * 300, 4096 * MIB)
        self.assertFails(["--replay", path], "limit of 256 MiB", preexec_fn=cap)
        self.assertFails(["--compare", path, path], "limit of 16 MiB", preexec_fn=cap)
        path = self.sparse('{"format": "', 4096 * MIB)
        self.assertFails(["--replay", path], "line 1", "limit of 32 MiB", preexec_fn=cap)

    def test_endless_input_is_refused(self):
        cap = memory_cap(128 * MIB)
        self.assertFails(["--replay", "/dev/zero"], "binary", preexec_fn=cap)
        self.assertFails(["--replay", "-"], "not a snapshot", stdin=self.endless("yes"),
                         preexec_fn=cap)
        self.assertFails(["--compare", "-", "-"], "limit", stdin=self.endless("yes"),
                         preexec_fn=cap)

    def test_small_dumps_cannot_take_unbounded_memory(self):
        self.assertRefused(dump(1, [0], []) * 600000, "line ", "limit of 512 MiB",
                           preexec_fn=memory_cap(768 * MIB))

    def test_deep_nesting(self):
        self.assertRefused('{"a":' + "[" * 100000, "line 1", "nested more than 32")

    def test_json_that_swells_in_memory(self):
        header = json.dumps(objects(BUSY)[0])[:-1]
        for items in ("{}," * 3 * MIB + "{}", "{}," * 1100000 + "1" * 9 * MIB):
            self.assertRefused(f'{header},"x":[{items}]}}', "line 1", "too much memory",
                               preexec_fn=memory_cap(512 * MIB))

    def test_an_overlong_line_costs_only_itself(self):
        lines = BUSY.read_text().splitlines(keepends=True)
        result, warnings = self.replay_with_warnings(
            "".join([*lines[:3], "x" * 33 * MIB, "\n", *lines[3:]]))
        self.assertEqual(result["intervals"], 6)
        self.assertIn("line 4: over the limit of 32 MiB", warnings[0])
