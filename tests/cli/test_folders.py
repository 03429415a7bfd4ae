"""--record-dir, fed from made-up recordings: rotation, pruning and replay."""
import json
import os
import resource
import shutil
import stat
import struct
import subprocess
import time

from cli import nights
from cli.files import BUSY, FileCase, json_lines, needs, needs_libzstd
from harness import DATA, SCHEDTOP, output, report, run, wait_for

HOURS = nights.recording("2026-12-24 00:00Z", 4 * 60 + 1, step_s=60, pinned=lambda n: n % 5)


def fnv1a(text):
    total = 0xcbf29ce484222325
    for byte in text.encode():
        total = (total ^ byte) * 0x100000001b3 % 2**64
    return total


@needs_libzstd
class Folder(FileCase):
    def setUp(self):
        super().setUp()
        self.folder = self.tmp / "folder"

    def record(self, text=HOURS, *args, **options):
        self.source = self.write(text)
        output("--replay", self.source, "--record-dir", self.folder, *args, **options)
        return sorted(self.folder.iterdir())


class Rotation(Folder):
    def test_each_file_replays_alone_and_together_they_are_the_run(self):
        files = self.record()
        self.assertEqual([path.name for path in files],
                         [f"schedtop-0000000{n + 1}-20261224T0{n}0000Z.jsonl.zst"
                          for n in range(4)])
        self.assertEqual([report("--replay", path)["elapsed_s"] for path in files], [3600] * 4)
        expected = report("--replay", self.source)
        self.assertEqual(report("--replay", self.folder), expected)
        self.assertEqual(report("--replay", *reversed(files)), expected)

    def test_a_missing_file_is_a_gap(self):
        self.record()[1].unlink()
        result = report("--replay", self.folder)
        self.assertEqual((result["elapsed_s"], result["gap"]), (3 * 3600, "file-missing"))
        self.assertIn("gap (file-missing)", output("--replay", self.folder))

    def test_a_file_that_is_cut_is_a_gap(self):
        files = self.record()
        for path, reason in ((files[1], "damaged"), (files[-1], "unfinished")):
            whole = path.read_bytes()
            path.write_bytes(whole[:len(whole) // 4])
            result = report("--replay", self.folder)
            self.assertEqual(result["gap"], reason)
            self.assertTrue(3 * 3600 <= result["elapsed_s"] < 3.5 * 3600)
            path.write_bytes(whole)

    @needs("zstd")
    def test_unpacked_files_are_read(self):
        files = self.record()
        subprocess.run(["zstd", "-qd", "--rm", *files[2:]], check=True)
        subprocess.run(["zstd", "-qd", files[0]], check=True)
        expected = report("--replay", self.source)
        self.assertEqual(report("--replay", self.folder), expected)
        lines = subprocess.check_output(["zstd", "-dcf", *files[:2], *(
            path.with_suffix("") for path in files[2:])], text=True)
        self.assertEqual(report("--replay", "-", input=lines), expected)
        newest = files[-1].with_suffix("")
        newest.write_text("".join(newest.read_text().splitlines(keepends=True)[:-2]))
        self.assertEqual(json.loads(run("--replay", self.folder, "--format", "json").stdout)["gap"],
                         "unfinished")

    def test_two_machines_are_never_joined(self):
        db7, db8 = (nights.recording(f"2026-12-24 0{hour}:00Z", count, boot=host).replace(
            '"kernel"', f'"host": "{host}", "kernel"') for hour, count, host in (
                (1, 11, "db7"), (2, 6, "db8")))
        self.record(db7)
        files = self.record(db8)
        done = run("--replay", self.folder, "--format", "json")
        result = json.loads(done.stdout)
        self.assertEqual((result["host"], result["elapsed_s"]), ("db8", 5))
        self.assertRegex(done.stderr, f"{files[0].name}: it is from db7.* left out")
        self.assertEqual(result["files_left_out"], 1)
        for call in (["--replay"], ["--format", "markdown", "--replay"]):
            self.assertIn("1 file of the folder is left out", run(*call, self.folder).stdout)
        self.assertRegex(run("--diff", self.folder, files[1]).stdout, r"another\s+machine's")
        self.assertFails(["--replay", *files], "db7", "db8")
        self.assertFails(["--replay", self.write(db7 + db8)], "line 13", "db7", "db8")
        self.assertFails(["--replay", BUSY, DATA / "format-1/minute.jsonl"], "other CPUs")

    def test_other_cpus_in_format_1_show_in_the_report(self):
        self.folder.mkdir()
        for nr_cpus, gap in ((4, "reboot"), (8, "other-cpus")):
            for serial, count in enumerate((4, nr_cpus, nr_cpus), 1):
                header = {**nights.HEADER, "topology": {"cpus": [
                    {"cpu": cpu, "node": 0, "capacity": 0} for cpu in range(count)]}}
                samples = nights.samples(f"2026-12-24 0{serial}:00Z", 11, boot=str(serial))
                self.write(json_lines([header, *samples]),
                           f"folder/schedtop-0000000{serial}-20261224T0{serial}0000Z.jsonl")
            result = report("--replay", self.folder)
            self.assertEqual((result["elapsed_s"], result["gap"]), (30, gap))
        self.assertRegex(output("--replay", self.folder), r"mix\s+two\s+machines")

    def test_a_folder_that_goes_is_made_and_locked_again(self):
        self.spawn(SCHEDTOP, "--record-dir", self.folder, "-d", 0.02)
        for name in ("moved", "moved again"):
            wait_for(lambda: list(self.folder.glob("*.zst")), "a file")
            self.assertFails(["--record-dir", self.folder, "-n", 1], "already recording")
            self.folder.rename(self.tmp / name)
        wait_for(lambda: run("--replay", self.folder).returncode == 0, "an interval")
        self.assertNotIn("gap", report("--replay", self.folder))

    def test_a_restart_and_a_reboot_are_gaps(self):
        for boot, reason in (("boot", "restart"), ("next", "reboot")):
            shutil.rmtree(self.folder, ignore_errors=True)
            self.record(nights.recording("2026-12-24 00:00Z", 11))
            self.record(nights.recording("2026-12-24 01:00Z", 11, boot=boot))
            result = report("--replay", self.folder)
            self.assertEqual((result["elapsed_s"], result["gap"]), (20, reason))
        later = report("--replay", self.folder, "--from", "01:00:05Z")
        self.assertEqual((later["start_s"], later["elapsed_s"]), (3605, 5))

    def test_plain_files_join_in_the_order_of_their_times(self):
        paths = [self.write(nights.recording(f"2026-12-24 0{hour}:00Z", 4), f"{9 - hour}.jsonl")
                 for hour in (1, 2)]
        result = report("--replay", *reversed(paths))
        self.assertEqual(result["unix_time_s"], nights.unix("2026-12-24 02:00:03Z"))
        self.assertEqual(report("--replay", self.tmp), result)

    def test_a_bad_file_does_not_hide_the_rest(self):
        files = self.record()
        files[0].write_bytes(b"\0junk")
        files[1].write_bytes(b"")
        done = run("--replay", self.folder, "--format", "json")
        self.assertEqual(json.loads(done.stdout)["elapsed_s"], 2 * 3600)
        self.assertIn(files[0].name, done.stderr)

    def test_a_failed_write_is_a_gap_and_recording_goes_on(self):
        done = run("--replay", self.write(nights.recording("2026-12-24 00:00Z", 100)),
                   "--record-dir", self.folder,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2500, 2500)))
        failures = done.stderr.count("File too large; recording goes on")
        self.assertGreater(failures, 0)
        result = report("--replay", self.folder)
        self.assertEqual(result["gap"], "write-failed")
        self.assertGreaterEqual(result["elapsed_s"], 99 - 2 * failures)

    def test_files_are_private_unless_asked(self):
        for args, modes in (([], (0o700, 0o600)), (["--record-mode", "640"], (0o750, 0o640))):
            shutil.rmtree(self.folder, ignore_errors=True)
            files = self.record(HOURS, *args, umask=0o027 if args else 0)
            self.assertEqual(tuple(stat.S_IMODE(path.stat().st_mode)
                                   for path in (self.folder, files[0])), modes)

    def test_wrong_calls(self):
        for args, part in ((["--keep", "7d"], "--record-dir"),
                           (["--record-dir", self.folder, "--keep", "7"], "such as 7d"),
                           (["--record-dir", self.folder, "--keep", "0G"], "such as 7d"),
                           (["--record-dir", self.folder, "--keep", "500m"], "500min or 500M"),
                           (["--record-dir", self.folder, "--record-mode", "755"], "octal"),
                           (["--record-dir", self.folder, "--record", "-"], "together"),
                           (["--dashboard"], "--record")):
            self.assertFails(args, part, status=2)
        self.assertFails(["--demo", "--record-dir", BUSY], BUSY, "Not a directory")
        self.assertFails(["--demo", "--record-dir", self.tmp / ("x" * 300)], "cannot create")


class Pruning(Folder):
    def test_by_size(self):
        files = self.record(HOURS, "--keep", "16K")
        self.assertTrue(10_000 < sum(path.stat().st_size for path in files) < 17_500)
        result = report("--replay", self.folder)
        self.assertEqual(result["unix_time_s"], nights.unix("2026-12-24 04:00Z"))
        self.assertNotIn("gap", result)

    def test_by_age(self):
        self.record(HOURS, "--keep", "80min")
        self.assertIn(report("--replay", self.folder)["elapsed_s"], range(80 * 60, 101 * 60))

    def test_a_step_of_the_clock_deletes_nothing(self):
        files = self.record()
        for path in files:
            os.utime(path, (0, 0))
        later = nights.stepped(40, {10: 30 * 86400, 13: -30 * 86400}, start="2027-06-01 00:00Z")
        self.assertLess(set(files), set(self.record(later.replace('"boot"', '"next"'),
                                                    "--keep", "7d")))

    def test_only_its_own_files_go_even_if_they_are_damaged(self):
        headless, wreck, restored, linked = self.record()
        copies = [self.folder / name for name in (
            "notes.txt", "copy.jsonl.zst", "schedtop-00000001-20200101T000000Z.jsonl.zst")]
        for path in copies:
            shutil.copy(headless, path)
        # It must not be born in the same tick of the clock as the original.
        wait_for(lambda: shutil.copy(restored, self.tmp / "copy") and
                 (self.tmp / "copy").stat().st_mtime > restored.stat().st_mtime, "a tick")
        shutil.copy(restored, self.tmp / "later")
        os.replace(self.tmp / "later", restored)
        shutil.move(linked, self.tmp / linked.name)
        linked.symlink_to(self.tmp / linked.name)
        headless.write_bytes(bytes(300) + headless.read_bytes()[300:])
        wreck.write_bytes(bytes(2000))
        files = self.record(nights.recording("2026-12-25 00:00Z", 2), "--keep", "1K")
        self.assertEqual({path for path in files if "00000005" not in path.name},
                         {restored, linked, *copies})

    def write_version_1_note(self, serial, start_s):
        name = time.strftime(f"schedtop-{serial:08}-%Y%m%dT%H%M%SZ.jsonl.zst", time.gmtime(start_s))
        body = f"{fnv1a(name)} 0 0 0\n"
        note = f"schedtop-index {fnv1a(body)}\n{body}".encode()
        return self.write(bytes(2000) + struct.pack("<II", 0x184D2A53, len(note)) + note,
                          f"folder/{name}")

    def test_a_copy_of_a_version_1_file_stays(self):
        self.folder.mkdir()
        if subprocess.check_output(["stat", "-c", "%W", self.folder]).strip() == b"0":
            self.skipTest("this file system keeps no time of birth")
        now = time.time()
        copy = self.write_version_1_note(1, now - 3600)
        original = self.write_version_1_note(2, now)
        os.utime(original, (now + 3600, now + 3600))
        self.record(nights.recording("2026-12-25 00:00Z", 2), "--keep", "1K")
        self.assertEqual((copy.exists(), original.exists()), (True, False))
