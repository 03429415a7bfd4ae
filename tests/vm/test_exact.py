"""--exact where the machine or our view of it changes: hotplug and namespaces."""
from vm.case import REPORT, GuestCase

ONLINE = "/sys/devices/system/cpu/cpu1/online"


def run_s(report, comm):
    return sum(task["run_s"] for task in report["tasks"] if task["comm"] == comm)


class Surroundings(GuestCase):
    topology = (1, 2, 1)
    schedtop = f"{REPORT} --exact"

    def test_a_cpu_that_goes_off_and_on_between_two_polls(self):
        report = self.json(f"""{self.schedtop} -d 60 -- \
            sh -c 'sleep 0.2; echo 0 >{ONLINE}; echo 1 >{ONLINE}; sleep 2'""")
        self.assertLess(run_s(report, "cpuhp/1"), 0.5)
        self.assertLess(report["cpus"][1]["busy_pct"], 50)

    def test_a_time_namespace(self):
        for offset_s in (1000, -3):
            report = self.json(f"""unshare -T --monotonic={offset_s} taskset -c 0 \
                {self.schedtop} -- taskset -c 0 workload -t 1 forks 5 20""")
            self.assertIsNotNone(report["exact"], report["unavailable"])
            self.assertLess(report["cpus"][1]["busy_pct"], 50)
            self.assertTrue(0.05 < run_s(report, "short-child") < 0.5, report["tasks"])

    def test_a_pid_namespace_with_the_hosts_proc(self):
        """BPF's IDs are the host's, as those of /proc are. perf's are the namespace's."""
        done = self.attempt(f"""load workload -n hog spin 1
            unshare -pf {self.schedtop} -d 1 >report""")
        report = self.json("cat report")
        self.assertGreater(run_s(report, "hog"), 0.3)
        self.assertEqual("another PID namespace" in done.stderr, "NO_BPF" in self.schedtop)

    def test_a_pid_namespace_with_its_own_proc_shows_no_host_ids(self):
        report = self.json(f"""load workload -n hog spin 1
            unshare -pf --mount-proc {self.schedtop} -d 0.5""")
        self.assertIsNone(report["worst_waits"])
        self.assertEqual(run_s(report, "hog"), 0)


class ThroughPerf(Surroundings):
    schedtop = f"env SCHEDTOP_NO_BPF=1 {REPORT} --exact"
