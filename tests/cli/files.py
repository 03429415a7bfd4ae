"""Input files for the tests, real and made up, and the base class of the tests that read them."""
import json
import resource
import shutil
import unittest

from harness import DATA, SCHEDTOP, Case, report, run

PAIRS = DATA / "pairs"
BUSY = DATA / "format-1/busy.jsonl"
COMPARE = DATA / "format-1/compare.json"
CONVERTERS = [DATA / f"perf-stat/converter-{n}.txt" for n in (1, 2)]
MIB = 1 << 20


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"{program} is not installed")


def has_libzstd():
    return b"ZSTD_compressStream2" in SCHEDTOP.read_bytes()


def needs_libzstd(test):
    return unittest.skipUnless(has_libzstd(), "schedtop was built without libzstd")(test)


def pair(name):
    return PAIRS / name / "before.txt", PAIRS / name / "after.txt"


def pair_text(name):
    return "".join(path.read_text() for path in pair(name))


def row(numbers):
    return " ".join(map(str, numbers))


def mask(cpus, groups=1):
    bits = sum(1 << cpu for cpu in cpus)
    return ",".join(f"{bits >> 32 * group & 0xffffffff:08x}" for group in reversed(range(groups)))


def dump(second, cpus=range(2), levels=(("MC", range(2)),), version=17, counters=None):
    """/proc/schedstat at HZ 250. Column N of every line rises by N a second, unless counters
    gives the domains' own."""
    lines = [f"version {version}", f"timestamp {2**32 + 250 * second}"]
    width = 45 if version == 17 else 36
    for cpu in cpus:
        lines.append(f"cpu{cpu} {row(n * second for n in range(1, 10))}")
        for level, (name, span) in enumerate(levels):
            values = counters or [n * second for n in range(1, width + 1)]
            heading = f"{name} " if version == 17 and name else ""
            lines.append(f"domain{level} {heading}{mask(span, max(span) // 32 + 1)} {row(values)}")
    return "\n".join(lines) + "\n"


def objects(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def json_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def memory_cap(size):
    """A preexec_fn. AddressSanitizer reserves terabytes, so under it there is no cap."""
    if b"__asan_init" in SCHEDTOP.read_bytes():
        return None
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size))


class FileCase(Case):
    maxDiff = 2000

    def write(self, content, name="input"):
        path = self.tmp / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def replay(self, content, *args):
        return report("--replay", self.write(content), *args)

    def assertFails(self, args, *parts, status=1, **options):
        """It says why in one line that has all the parts, and prints no data."""
        done = run(*args, **options)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        self.assertRegex(done.stderr, r"\Aschedtop: .*\n\Z")
        for part in parts:
            self.assertIn(str(part), done.stderr)

    def assertRefused(self, content, *parts, **options):
        path = self.write(content)
        self.assertFails(["--replay", path], f"schedtop: {path}: ", *parts, **options)

    def replay_with_warnings(self, content):
        done = run("--replay", self.write(content), "--format", "json")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout), done.stderr.splitlines()
