"""Real processes whose true figures are known, and ways to find them in a report."""
import json
import os
import signal
import subprocess
import time
import unittest

from harness import HELPERS, SCHEDTOP, Case, output, report, wait_for
from invariants import checked

WORKLOAD = HELPERS / "workload"
CPUS = sorted(os.sched_getaffinity(0))
FIRST, LAST = CPUS[0], CPUS[-1]
NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")

needs_two_cpus = unittest.skipIf(len(CPUS) < 2, "it takes two CPUs")
needs_root = unittest.skipIf(os.geteuid(), "it takes root")


def pinned(cpu, *arguments):
    return ("taskset", "-c", cpu, WORKLOAD, *arguments)


def task(window, tid):
    """The thread's entry in a report or in one of its CPUs, or None."""
    return next((entry for entry in window["tasks"] if entry["tid"] == tid), None)


def cpu(window, number):
    return next(entry for entry in window["cpus"] if entry["cpu"] == number)


def run_s(window, pid):
    return sum(entry["run_s"] for entry in window["tasks"] if entry["pid"] == pid)


def stolen_s(window):
    """What the hypervisor withheld from all CPUs. A task's run time may or may not include it."""
    return sum(entry["steal_pct"] for entry in window["cpus"]) / 100 * window["elapsed_s"]


def json_lines(text):
    return [checked(json.loads(line)) for line in text.splitlines()]


def cpu_clock_s(pid):
    """With the clock ID that clock_getcpuclockid(3) gives."""
    return time.clock_gettime(~pid << 3 | 2)


def state_of(pid):
    with open(f"/proc/{pid}/stat", "rb") as stat:
        return stat.read().rpartition(b")")[2].split()[0].decode()


def is_recording(path):
    """Whether it is compressed, or has schedtop's header and at least two whole samples."""
    data = path.read_bytes()
    if path.suffix == ".zst":
        return bool(data)
    return data.startswith(b'{"format":"schedtop"') and data.count(b"\n") > 2


class Workload:
    """A running tests/helpers/workload."""

    def __init__(self, process):
        self.process = process
        self.pid = process.pid
        process.stdout.readline()

    def clocks(self):
        self.process.send_signal(signal.SIGUSR1)
        return json.loads(self.process.stdout.readline())


class LiveCase(Case):
    def tearDown(self):
        """Holds each recording that the test made to the invariants, whole and by interval."""
        for path in self.tmp.iterdir():
            if path.is_file() and not path.is_symlink() and is_recording(path):
                report("--replay", path)
                json_lines(output("--replay", path, "--batch", "--format", "json"))

    def start(self, *command):
        """Starts a workload, given its whole command, and waits until it is set up."""
        return Workload(self.spawn(*command, stdout=subprocess.PIPE))

    def schedtop(self, *arguments, under=(), **options):
        return self.spawn(*under, SCHEDTOP, *arguments, **{
            "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
            "encoding": "utf-8", **options})

    def finish(self, process):
        """The rest of the output of a schedtop that must succeed."""
        printed, errors = process.stdout.read(), process.stderr.read()
        self.assertEqual(process.wait(60), 0, errors)
        return printed

    def batch(self, *arguments, **options):
        process = self.schedtop("--batch", "--format", "json", *arguments, **options)
        return json_lines(self.finish(process))

    def measure(self, command, *options, under=()):
        """A report on a workload's whole life, and that workload's last word on itself."""
        process = self.schedtop("--format", "json", *options, "--", *command, under=under)
        printed, errors = process.communicate(timeout=120)
        self.assertEqual(process.returncode, 0, errors)
        return checked(json.loads(printed)), json.loads(errors.splitlines()[-1])

    def ordinary_user(self):
        """The prefix that runs a command without privilege."""
        if os.geteuid():
            return ()
        if subprocess.run([*NOBODY, "test", "-x", SCHEDTOP]).returncode:
            self.skipTest("other users cannot reach the build folder")
        return NOBODY

    def bare_root(self):
        """For --sysroot: this machine's /proc and nothing else, so no cpuacct and no clocks."""
        root = self.tmp / "bare"
        root.mkdir()
        (root / "proc").symlink_to("/proc")
        return root

    def stop(self, process):
        process.send_signal(signal.SIGSTOP)
        wait_for(lambda: state_of(process.pid) == "T", "it to stop")
