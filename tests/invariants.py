"""What must hold in every JSON report, whatever it measured. The harness checks each one."""
from collections import Counter

# A thread's run time is as old as its CPU's last tick, and it is read up to a tenth of the
# interval after the CPUs are. A slower scan marks it as an estimate, which is then made to fit.
SLACK_S, SLACK_SHARE = 0.03, 0.1


def check_cpu(window, cpu):
    elapsed_s = busy_s = window["elapsed_s"]
    if cpu["busy_pct"] is not None and "busy_pct" not in cpu.get("estimated", []):
        busy_s *= (cpu["busy_pct"] + (cpu["steal_pct"] or 0)) / 100
    shares_s = sum(task["run_s"] for task in cpu["tasks"])
    slack_s = SLACK_S * window["intervals"] + SLACK_SHARE * elapsed_s
    assert shares_s <= busy_s + slack_s, \
        f"tasks ran {shares_s} s on CPU {cpu['cpu']}, which was busy for {busy_s} s"


def check_tasks(window):
    placed_s, total_s = Counter(), Counter()
    for cpu in window["cpus"]:
        for task in cpu["tasks"]:
            placed_s[task["pid"], task["tid"]] += task["run_s"]
    for task in window["tasks"]:
        total_s[task["pid"], task["tid"]] += task["run_s"]
    for task, run_s in placed_s.items():
        assert run_s <= total_s[task] + 1e-6, \
            f"thread {task} ran {total_s[task]} s, but {run_s} s of that is placed on CPUs"
    slack_s = SLACK_S * window["intervals"] + SLACK_SHARE * window["elapsed_s"]
    assert sum(total_s.values()) <= (window["elapsed_s"] + slack_s) * len(window["cpus"]), \
        f"tasks ran {sum(total_s.values())} s in {window['elapsed_s']} s"


def checked(window):
    """Gives the report back."""
    if isinstance(window, dict) and window.get("elapsed_s") and "tasks" in window:
        for cpu in window["cpus"]:
            check_cpu(window, cpu)
        check_tasks(window)
    return window
