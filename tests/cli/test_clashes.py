"""Every pair of options that name files, given one file under two names. Nothing may be lost."""
import itertools
import os
import shutil

from cli import nights
from cli.files import FileCase, has_libzstd
from harness import output, run

RUNS = "--compare-run", "true", "--runs", 2
OUTPUTS = ["--record", "--snapshot", "--metrics-file"] + ["--record-dir"] * has_libzstd()
PAIRS = [*itertools.product(["--replay"], OUTPUTS), ("--baseline", "--snapshot"),
         *itertools.combinations(OUTPUTS, 2)]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Clashes(FileCase):
    def setUp(self):
        super().setUp()
        self.source = self.write(nights.recording("2026-12-24 00:00Z", 3), "source")
        self.place = self.tmp / "place"

    def furnish(self, content):
        """Makes a file in a folder, and gives pairs of paths that lead to that one file."""
        shutil.rmtree(self.place, ignore_errors=True)
        file, links = self.place / "folder/a.jsonl", self.place / "links"
        file.parent.mkdir(parents=True)
        links.mkdir()
        file.write_bytes(content)
        os.link(file, self.place / "hard")
        (self.place / "soft").symlink_to(file)
        (self.place / "soft-folder").symlink_to(file.parent)
        (links / "b.jsonl").symlink_to(file)
        names = [self.place / name for name in (
            "hard", "soft", "soft-folder/a.jsonl", "folder", "soft-folder", "links")]
        return [(file, file), (file.parent, file.parent), *((file, name) for name in names),
                *((name, file) for name in names)]

    def test_no_pair_destroys_a_file(self):
        output(*RUNS, "--snapshot", self.tmp / "runs")
        for first, second in PAIRS:
            content = (self.tmp / "runs" if first == "--baseline" else self.source).read_bytes()
            source = {"--replay": (), "--baseline": RUNS}.get(first, ("--replay", self.source))
            # Only these two can be given a folder.
            paths = [pair for pair in self.furnish(content)
                     if all(not path.is_dir() or option in ("--replay", "--record-dir")
                            for path, option in zip(pair, (first, second)))]
            for (one, other), force in itertools.product(paths, ((), ("--force",))):
                call = *source, first, one, second, other, *force
                with self.subTest(call=call):
                    self.furnish(content)
                    before = contents(self.place)
                    done = run(*call)
                    if force and (first, second) == ("--metrics-file", "--record-dir") and \
                            not done.returncode:
                        # Metrics may lie in the recorder's folder, and --force asked for this.
                        self.assertRegex(one.read_text(), r"(?s)\A# HELP schedtop_.*# EOF\n\Z")
                        continue
                    self.assertNotEqual(done.returncode, 0)
                    self.assertEqual(contents(self.place), before)

    def test_two_outputs_cannot_make_one_new_file(self):
        (self.tmp / "here").symlink_to(self.tmp)
        for option in OUTPUTS[:1] + OUTPUTS[3:]:
            for name in ("new", "here/new"):
                self.assertFails(["--demo", option, self.tmp / "new", "--metrics-file",
                                  self.tmp / name], "cannot both go to", status=2)
        self.assertFalse((self.tmp / "new").exists())

    def test_an_input_is_known_by_a_range_and_on_standard_input(self):
        self.assertFails(["--replay", f"{self.source}@+1s..", "--record", self.source, "--force"],
                         "would change the input", status=2)
        with self.source.open() as file:
            self.assertFails(["--replay", "-", "--record", self.source, "--force"],
                             "would change the input", status=2, stdin=file)

    def test_metrics_replace_only_metrics(self):
        path = self.write("precious")
        self.assertFails(["--replay", self.source, "--metrics-file", path], "--force")
        output("--replay", self.source, "--metrics-file", path, "--force")
        output("--replay", self.source, "--metrics-file", path)
        self.assertIn("schedtop_machine_elapsed_seconds", path.read_text())
