"""How well the report on a command accounts for it."""
import json
import subprocess
import tempfile
from pathlib import Path

from measure import ROOT, SCHEDTOP, judge, show, words, workload

TARGET_PCT = 3


def build() -> None:
    """the CPU time of make -j4 of this project, beside an unrelated spinner"""
    with tempfile.TemporaryDirectory() as folder:
        times = Path(folder, "times")
        subprocess.run([ROOT / "configure", "-q"], cwd=folder, stdout=subprocess.DEVNULL,
                       check=True)
        timed = words(["time", "-o", times, "-f", "%e %U %S", "make", "-s", "-j4"])
        with workload("-t", 3600, "spin", 1):
            report = subprocess.check_output([SCHEDTOP, "--format", "json", "--", *timed],
                                             cwd=folder, stderr=subprocess.DEVNULL)
        elapsed_s, user_s, system_s = map(float, times.read_text().split())
    ours = json.loads(report)["command"]
    show("time", f"{elapsed_s:.2f} s elapsed, {user_s + system_s:.2f} s of CPU time")
    show("schedtop", f"{ours['elapsed_s']:.2f} s elapsed, {ours['run_s']:.2f} s of CPU time;"
         f" limited by {ours['limited_by']}")
    show("CPU time that has a program's name",
         f"{100 * (1 - ours['unnamed_s'] / ours['run_s']):.1f}%")
    judge("difference in CPU time", 100 * abs(ours["run_s"] / (user_s + system_s) - 1),
          TARGET_PCT, "%")
