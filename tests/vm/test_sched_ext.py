"""A real sched_ext scheduler, which never moves a task: its name, its counters and its faults."""
import unittest

from harness import HELPERS, output, report
from vm.stage import SceneCase, pid, start

OBJECT = HELPERS / "ext_scheduler.bpf.o"
LOAD = f"load ext_scheduler /run/bin/{OBJECT.name}; grep -qx enabled /sys/kernel/sched_ext/state"
EJECT = "echo S >/proc/sysrq-trigger; await grep -qx disabled /sys/kernel/sched_ext/state"


@unittest.skipUnless(OBJECT.exists(), "this build has no BPF")
class StayPut(SceneCase):
    topology = (1, 2, 1)

    @classmethod
    def programs(cls):
        return [*super().programs(), HELPERS / "ext_scheduler", OBJECT]

    def setUp(self):
        super().setUp()
        self.addCleanup(self.sh, EJECT)

    def test_it_is_named_and_its_counters_are_given(self):
        live = self.report_after(LOAD)
        self.assertEqual(live["scheduler"], "stay_put")
        self.assertEqual(live["findings"], [])
        self.assertEqual([event["name"] for event in live["scheduler_events"]],
                         self.sh("cut -d' ' -f1 /sys/kernel/sched_ext/root/events").split())
        self.assertIn("sched_ext's stay_put", self.attempt("schedtop --doctor").stdout)
        self.assertIn("the balancer's figures stand still",
                      " ".join(self.sh("schedtop --report -d 0.2 -n 1").split()))

    def test_it_is_blamed_in_place_of_the_balancer(self):
        finding = self.expect("ext-imbalanced", LOAD, start("solver spin 2", cpus=1),
                              f"taskset -apc 0,1 {pid('solver')}")
        self.assertIn("stay_put has not moved solver", finding["summary"])
        self.expect_none(EJECT)

    def test_its_loading_and_ejection_are_recorded(self):
        self.sh(f"""schedtop --record /mnt/run.jsonl -d 0.3 -- sh -ec '. /run/bin/functions.sh
                        sleep 1; {LOAD}; sleep 1; {EJECT}; sleep 1; kill $!'""")
        recording = self.guest.shared / "run.jsonl"
        self.assertEqual([(change["change"], change["scheduler"])
                          for change in report("--replay", recording)["scheduler_changes"]],
                         [("loaded", "stay_put"), ("removed", "stay_put")])
        self.assertIn("the sched_ext scheduler stay_put was loaded",
                      output("--replay", recording, "--report"))
