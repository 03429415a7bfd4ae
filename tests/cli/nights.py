"""Made-up recordings with a wall clock, in which a CPU is overrun at chosen times."""
import json
from datetime import datetime

NS = 10**9
HEADER = {"format": "schedtop", "version": 1, "topology": {},
          "machine": {"kernel": "6.12", "hz": 250, "user_hz": 100, "schedstat_version": 0}}


def unix(text):
    return int(datetime.fromisoformat(text).timestamp())


def samples(start, count, step_s=1, pinned=lambda number: 0, boot="boot"):
    """pinned() says how many tasks queue on CPU 0 in the interval that a sample ends."""
    busy_s, totals = 0, {}
    for number in range(count):
        tasks, threads = pinned(number) if number else 0, []
        busy_s += step_s if tasks else 0
        for pid in range(100, 100 + tasks):
            before = totals.get(pid, (0, 0, 0))
            run_ns = step_s * NS // tasks
            totals[pid] = before[0] + run_ns, before[1] + step_s * NS - run_ns, before[2] + 50
            threads.append({"pid": pid, "tid": pid, "start_ticks": "1", "comm": "spin",
                            "policy": 0, "priority": 0, "affinity": "0",
                            **{key: {"state": "R", "cpu": 0, "counters": "%d %d %d" % counters}
                               for key, counters in (("before", before), ("now", totals[pid]))}})
        up_s = number * step_s
        yield {"sequence": str(number), "monotonic_ns": str((100 + up_s) * NS),
               "realtime_ns": str((unix(start) + up_s) * NS), "boot_id": boot,
               "no_schedstat": "no-schedstat", "jiffies": "0", "exits": "0", "threads": threads,
               "cpus": [{"cpu": cpu, "ticks": f"{100 * busy} 0 0 {100 * (up_s - busy)} 0 0 0 0"}
                        for cpu, busy in enumerate((busy_s, 0))]}


def stepped(count, steps, start="2026-12-24 03:00Z"):
    """A recording whose wall clock jumps by steps[N] seconds just before sample N."""
    lines, ahead_s, nr_steps = [{**HEADER, "version": 2}], 0, 0
    for number, sample in enumerate(samples(start, count)):
        ahead_s, nr_steps = ahead_s + steps.get(number, 0), nr_steps + (number in steps)
        lines.append({**sample, "realtime_ns": str(int(sample["realtime_ns"]) + ahead_s * NS),
                      "clock_steps": str(nr_steps)})
    return "".join(json.dumps(line) + "\n" for line in lines)


def recording(*args, **options):
    return "".join(json.dumps(line) + "\n" for line in (HEADER, *samples(*args, **options)))
