"""Problems that people report. Each gets its own finding, and none once its advice is followed.

Where the advice holds a command, that very command is run.
"""
from vm.guest import V15
from vm.stage import (AUTOGROUPS, CGROUPS, RPS, SceneCase, advised_command, cgroup, pid, start,
                      stop, story)

ODD_CGROUP = CGROUPS + r"/a\x2db $(touch ran) é"


class TwoCpus(SceneCase):
    topology = (1, 2, 1)

    def test_neighbour_in_bursts(self):
        watch = "-d 0.5 -n 4"
        finding = self.expect("noisy-neighbour", start("web burst 1 3 8", "front", cpus=1),
                              start("indexer burst 6 30 500", "jobs/index", cpus=1),
                              start("other spin 1", cpus=0), watch=watch)
        self.assert_parties(finding, "/front", "/jobs/index")
        self.assertIn("behind_pct", finding["figures"]["estimated"])
        self.expect_none(advised_command(finding), watch=watch)

    def test_steady_neighbour_with_measured_blame(self):
        watch = f"{self.watch} --latency"
        finding = self.expect("noisy-neighbour", start("web burst 1 2 10", cpus=1),
                              start("encoder spin 5", cpus=1), start("other spin 1", cpus=0),
                              watch=watch)
        self.assert_parties(finding, "web", "encoder")
        self.assertNotIn("estimated", finding["figures"])
        self.expect_none(advised_command(finding), watch=watch)

    def test_a_cgroups_name_stays_text_in_the_command(self):
        finding = self.expect("outweighed", cgroup("slow"), f"mkdir '{ODD_CGROUP}'",
                              f"echo 2 >'{ODD_CGROUP}/cpu.weight'",
                              start("mailer spin 1", cpus=1),
                              f"echo {pid('mailer')} >'{ODD_CGROUP}/cgroup.procs'",
                              start("solver spin 1", "fast", cpus=1), start("other spin 1", cpus=0))
        self.expect_none(advised_command(finding))
        self.assertEqual(self.sh("ls ran 2>/dev/null || :"), "")

    def test_outweighed_by_an_ancestors_weight(self):
        finding = self.expect("outweighed", cgroup("slow", cpu_weight=2),
                              cgroup("slow/inner", cpu_weight=5000),
                              start("mailer spin 1", "slow/inner", cpus=1),
                              start("solver spin 1", "fast", cpus=1), start("other spin 1", cpus=0))
        self.assert_parties(finding, "mailer", "solver")
        self.assertIn("/slow has cpu.weight 2 against 100", finding["summary"])
        self.expect_none(advised_command(finding))

    def test_outweighed_by_sched_idle(self):
        finding = self.expect("outweighed", start("solver spin 1", cpus=1),
                              start("mailer spin 1", cpus=1, under="chrt -i 0"),
                              start("other spin 1", cpus=0))
        self.assert_parties(finding, "mailer", "solver")
        self.assertIn("SCHED_IDLE", finding["summary"])
        self.expect_none(advised_command(finding))

    def test_nice_ignored_across_autogroups(self):
        finding = self.expect("nice-ignored", f"echo 1 >{AUTOGROUPS}",
                              start("compiler spin 2", under="setsid nice -n 15"),
                              start("player spin 2", under="setsid"))
        self.assert_parties(finding, "player", "compiler")
        self.assertIn("another autogroup", finding["summary"])
        self.expect_none(advised_command(finding))

    def test_nice_ignored_across_cgroups(self):
        finding = self.expect("nice-ignored", start("compiler spin 2", "a", under="nice -n 19"),
                              start("player spin 2", "b"))
        self.assert_parties(finding, "player", "compiler")
        self.assertIn("another cgroup, /a", finding["summary"])
        self.expect_none(advised_command(finding))

    def test_quota_in_bursts_far_apart(self):
        watch = "-d 0.5 -n 8"
        finding = self.expect("throttled", cgroup("pod", cpu_max="20000 100000"),
                              start("handler burst 3 30 2000", "pod/app"), watch=watch)
        self.assertEqual(finding["cgroup"], "/pod")
        self.assert_parties(finding, "handler", None)
        self.expect_none(f"echo 200000 >{CGROUPS}/pod/cpu.max", watch=watch)

    def test_deadline_overrun(self):
        finding = self.expect("deadline-overrun", start(
            "control pace 1 8 50", under="chrt -d -T 3000000 -P 50000000 0"))
        self.assert_parties(finding, "control", None)
        self.expect_none(advised_command(finding).replace("NANOSECONDS", "20000000"))

    def test_realtime_task_queued(self):
        finding = self.expect("rt-queued", start("mixer burst 1 20 50", cpus=1, under="chrt -f 60"),
                              start("synth burst 1 5 50", cpus=1, under="chrt -f 40"))
        self.assert_parties(finding, "synth", "mixer")
        self.expect_none(advised_command(finding))


class TwoCoresOfTwoThreads(SceneCase):
    topology = (1, 2, 2)

    def test_idle_machine(self):
        self.expect_none(watch="-n 10")

    def test_one_spinner_a_cpu(self):
        self.expect_none(start("solver spin 4"))

    def test_a_job_a_cpu(self):
        self.expect_none(start("make jobs 4 100"))

    def test_yield_spin(self):
        finding = self.expect("yield-spin", start("team yield 2", cpus="0,2"))
        self.assert_parties(finding, None, "team")
        self.expect_none(stop("team"), start("team pool 2"))

    def test_smt_shared(self):
        finding = self.expect("smt-shared", start("solver spin 2", cpus="2,3"))
        self.assertEqual(finding["cpus"], "2-3")
        self.expect_none(advised_command(finding))

    def test_wakeup_storm(self):
        finding = self.expect("wakeup-storm", start("acceptor herd 48"))
        self.assert_parties(finding, "acceptor", None)
        self.expect_none(stop("acceptor"), start("acceptor pool 48"))

    def test_softirqs(self):
        finding = self.expect("interrupts", "ip link set lo up", f"echo 8 >{RPS}",
                              start("solver spin 1", cpus=3),
                              *(start("sender udp", cpus=cpu) for cpu in (1, 2)))
        self.assert_parties(finding, "solver", "NET_RX")
        self.assertEqual(finding["cpus"], "3")
        self.expect_none(f"echo 0 >{RPS}")

    def test_short_jobs_in_a_cpuset(self):
        finding = self.expect("pinned", cgroup("runner", cpuset_cpus=2),
                              start("make jobs 4 20", "runner"))
        self.assertAlmostEqual(finding["figures"]["waiting"], 3, delta=0.5)
        self.assertIn("cpuset.cpus of /runner to 0-3", finding["advice"])
        self.expect_none(f"echo 0-3 >{CGROUPS}/runner/cpuset.cpus")


class BeforeTheFairServer(SceneCase):
    kernel = V15  # which does not boot with counted time
    topology = (1, 2, 1)
    watch = "-n 4"

    def limited(self, *steps):
        """A busy host may add findings of other kinds."""
        report = self.report_after(*steps)
        return [each for each in report["findings"] if each["id"] == "rt-throttled"], story(report)

    def test_realtime_limit(self):
        found, seen = self.limited(start("poller spin 1", cpus=1, under="chrt -f 20"))
        self.assertEqual(len(found), 1, seen)
        self.assert_parties(found[0], "poller", None)
        self.assertIn("sched_rt_runtime_us", found[0]["summary"])
        found, seen = self.limited(advised_command(found[0]))
        self.assertEqual(found, [], seen)
