"""A made-up recording: two nginx servers, a container that slows one of them, and 401 hackbench."""
import json

CONTAINER = "/system.slice/docker-" + "3f2a9c1b2d4e5f60" * 4 + ".scope"
SHOP, BLOG = "/system.slice/shop.service", "/system.slice/blog.service"
SESSION = "/user.slice/session-3.scope"
MS = 10**6

# PID, parent, name, user, cgroup, and milliseconds run and waited in each second
PROCESSES = [(1, 0, "init", "root", "/init.scope", 0, 0),
             (10, 1, "nginx", "root", SHOP, 0, 0),
             (11, 10, "nginx", "shop", SHOP, 20, 300),
             (20, 1, "nginx", "root", BLOG, 0, 0),
             (21, 20, "nginx", "blog", BLOG, 30, 1),
             (30, 1, "shim", "root", CONTAINER, 0, 0),
             *[(31 + n, 30, "crunch", "root", CONTAINER, 200, 700) for n in range(8)],
             (100, 1, "hackbench", "dev", SESSION, 1, 1),
             *[(101 + n, 100, "hackbench", "dev", SESSION, 1, 2) for n in range(400)]]


def ancestors(path):
    parts = path.split("/")
    return ["/"] + ["/".join(parts[:end]) for end in range(2, len(parts) + 1)]


def sample(second, processes):
    def state(run_ms, wait_ms, at):
        return {"state": "S", "cpu": 0,
                "counters": f"{run_ms * MS * at} {wait_ms * MS * at} {10 * at}"}

    threads, usage_ms, infos, places = [], {}, [], {}
    for pid, parent, name, user, cgroup, run_ms, wait_ms in processes:
        places[pid] = len(infos)
        infos.append({"pid": pid, "start_ticks": "1", "ppid": parent, "uid": len(user),
                      "user": user, "name": name, **({"parent": places[parent]} if parent else {})})
        if not run_ms:
            continue
        threads.append({"pid": pid, "tid": pid, "start_ticks": "1", "comm": name, "policy": 0,
                        "priority": 0, "cgroup": cgroup,
                        "before": {**state(run_ms, wait_ms, second - 1), "cpu": pid % 4},
                        "now": {**state(run_ms, wait_ms, second), "cpu": pid % 4}})
        for path in ancestors(cgroup):
            usage_ms[path] = usage_ms.get(path, 0) + run_ms
    return {"sequence": str(second), "monotonic_ns": str(second * 1000 * MS), "realtime_ns": "0",
            "boot_id": "boot", "no_schedstat": "no-schedstat", "jiffies": "0", "exits": "0",
            "cpus": [{"cpu": cpu, "ticks": f"{52 * second} 0 0 {48 * second} 0 0 0 0"}
                     for cpu in range(4)],
            "threads": threads, "process_infos": infos,
            "cgroups": [{"cgroup": path, "weight": "100",
                         "usage_ns": f"{ms * MS * (second - 1)} {ms * MS * second}"}
                        for path, ms in usage_ms.items()]}


def recording(processes=PROCESSES, later=()):
    """Three seconds. The processes of later appear only in the last."""
    header = {"format": "schedtop", "version": 1, "topology": {},
              "machine": {"kernel": "6.12", "hz": 250, "user_hz": 100, "schedstat_version": 0}}
    samples = [sample(second, [*processes, *(later if second == 4 else ())])
               for second in range(1, 5)]
    return "".join(json.dumps(line) + "\n" for line in (header, *samples))
