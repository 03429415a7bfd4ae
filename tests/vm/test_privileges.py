"""What schedtop may see and change, as root, as an ordinary user and with file capabilities."""
import re

from vm.case import BATCH, REPORT, GuestCase, counts_migrations

CAPABILITIES = {"chown": 0, "kill": 5, "net_admin": 12, "sys_module": 16, "sys_ptrace": 19,
                "sys_admin": 21, "sys_nice": 23, "perfmon": 38}


def capabilities(status, kind):
    mask = int(re.search(rf"^Cap{kind}:\s*(\w+)", status, re.M)[1], 16)
    return {name for name, bit in CAPABILITIES.items() if mask >> bit & 1}


def allowed_cpus(statuses):
    return re.findall(r"^Cpus_allowed_list:\s*(\S+)", statuses, re.M)


def has_cpu_events(report):
    return all(map(counts_migrations, report["cpus"]))


class Privileges(GuestCase):
    topology = (1, 3, 1)

    def grant(self, names):
        self.sh(f"cp /run/bin/schedtop .; setcap {names}+p schedtop")

    def doctor(self, user="as_nobody"):
        checks = self.json(f"{user} schedtop --doctor --format json")["checks"]
        return {check["id"]: check for check in checks}

    def test_schedstats_are_on_for_the_run_alone(self):
        report = self.json(f"{REPORT} --enable-schedstats; schedstats_are 0")
        self.assertGreater(report["summary"]["counters"]["sched_count"], 0)

    def test_schedstats_that_were_on_stay_on(self):
        self.sh(f"sysctl kernel.sched_schedstats=1; {REPORT} --enable-schedstats; schedstats_are 1")

    def test_schedstats_go_off_on_every_signal(self):
        for signal in "INT TERM HUP QUIT ABRT SEGV KILL".split():
            with self.subTest(signal):
                self.sh(f"""start env --default-signal {BATCH} --enable-schedstats
                            await schedstats_are 1; kill -{signal} $!; await schedstats_are 0""")

    def test_schedstats_go_off_when_the_whole_process_group_is_killed(self):
        self.sh(f"""start setsid {BATCH} --enable-schedstats -- sleep 100
                    await schedstats_are 1; kill -KILL -$!; await schedstats_are 0""")

    def test_schedstats_go_off_while_a_command_outlives_kill_9(self):
        self.sh(f"""start {BATCH} --enable-schedstats -- sh -c 'echo $$ >pid; exec sleep 100'
                    await test -s pid; cat pid >>/run/started
                    schedstats_are 1; kill -KILL $!; await schedstats_are 0""")

    def test_schedstats_go_off_after_a_failure(self):
        for rest in ("-- /no/such/program", "--record /dev/full", "--record /no/such/folder",
                     "--batch -d 0.2 | head -n 1"):
            with self.subTest(rest):
                self.sh(f"schedtop --enable-schedstats {rest} || true; schedstats_are 0")

    def test_schedstats_stay_on_until_the_last_run_that_enabled_them_ends(self):
        for signal in ("TERM", "KILL"):
            with self.subTest(signal):
                reports = self.json_lines(f"""
                    start {BATCH} --enable-schedstats; first=$!; await schedstats_are 1
                    {REPORT} --enable-schedstats -d 0.2 >/dev/null; schedstats_are 1
                    rm -f log; {BATCH} --enable-schedstats -d 0.3 >log & await has_lines 1 log
                    kill -{signal} $first; await has_lines $(($(wc -l <log) + 3)) log
                    head -n $(wc -l <log) log; kill -{signal} $!; await schedstats_are 0""")
                self.assertTrue(all(each["summary"]["counters"]["sched_count"] for each in reports))

    def test_enabling_needs_root(self):
        done = self.attempt(f"as_nobody {REPORT} --enable-schedstats")
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("needs root", done.stderr)

    def test_root_holds_no_power_between_calls(self):
        status = self.sh(f"{BATCH} -n 9 >log & await has_lines 1 log; sleep 0.3;"
                         " cat /proc/$!/status; kill $!")
        self.assertFalse(capabilities(status, "Prm") & {"net_admin", "sys_module"})
        self.assertFalse(capabilities(status, "Eff") & {"sys_admin", "perfmon", "sys_nice"})

    def test_replay_gives_up_perf_for_good(self):
        status = self.sh("schedtop --record - -d 0.5 -n 20 | schedtop --replay - -b >log &"
                         " await has_lines 1 log; cat /proc/$!/status; kill $!")
        self.assertFalse(capabilities(status, "Prm") & {"sys_admin", "perfmon", "sys_ptrace"})

    def test_under_sudo_it_writes_into_the_users_folders(self):
        for mode in ("700", "1700"):
            with self.subTest(mode):
                self.sh(f"""install -d -o nobody -m {mode} {mode}; cd {mode}
                            sudo="env SUDO_UID=$(id -u nobody)"
                            $sudo schedtop -d 0.1 --snapshot new.json
                            as_nobody touch old.json
                            $sudo schedtop -d 0.1 --force --snapshot old.json
                            as_nobody schedtop --diff new.json old.json""")

    def test_roots_command_is_root_in_full(self):
        status = self.sh("schedtop -- sh -c 'cat /proc/self/status >status' >/dev/null; cat status")
        self.assertEqual(capabilities(status, "Eff"), set(CAPABILITIES))

    def test_root_passes_a_signal_to_a_command_that_became_another_user(self):
        done = self.attempt("""
            start schedtop -- setpriv --reuid 65534 sh -c 'echo $$ >pid; exec sleep 100'
            await test -s pid; cat pid >>/run/started; kill $!; await has_ended $!; wait $!""")
        self.assertEqual(done.returncode, 128 + 15, done.stderr)

    def test_file_capabilities_open_cpu_counters(self):
        self.grant("cap_perfmon")
        self.assertFalse(has_cpu_events(self.json(f"as_nobody ./{REPORT}")), "Debian's level 3")
        self.sh("sysctl kernel.perf_event_paranoid=2")
        self.assertFalse(has_cpu_events(self.json(f"as_nobody {REPORT}")))
        self.assertTrue(has_cpu_events(self.json(f"as_nobody ./{REPORT}")))

    def test_a_command_gains_no_file_capabilities(self):
        self.grant("cap_perfmon,cap_sys_nice")
        status = self.sh("as_nobody ./schedtop -- cat /proc/self/status 2>&1")
        for kind in ("Prm", "Eff", "Inh", "Amb"):
            self.assertEqual(capabilities(status, kind), set())

    def test_file_capabilities_give_no_access_to_files(self):
        self.grant("cap_dac_override,cap_dac_read_search,cap_fowner")
        self.sh("mkdir -m 700 private; schedtop -d 0.1 --snapshot private/snapshot.json")
        for rest in ("--snapshot private/new.json", "--replay private/snapshot.json"):
            done = self.attempt(f"as_nobody ./schedtop {rest}")
            self.assertEqual(done.returncode, 1)
            self.assertIn("Permission denied", done.stderr)

    def test_comparing_works_with_perf_denied(self):
        comparison = self.json(f"""load workload spin 1; busy=$!; load workload work 100 20
                                   as_nobody {REPORT} --compare $busy $! -n 3""")["compare"]
        self.assertGreater(*(comparison[side]["counters"]["task-clock"] for side in "ab"))
        self.assertIn("perf_event_paranoid", comparison["verdict"]["missing"])

    def test_pins_on_another_users_processes_are_undone_after_kill_9(self):
        self.sh(f"""allows() {{ [ $(cat /proc/$1/task/*/status |
                                    grep -cx "Cpus_allowed_list:.$2") = 3 ]; }}
                    load setpriv --reuid 65534 workload sleep 3; a=$!
                    load taskset -c 0 setpriv --reuid 65534 workload sleep 3; b=$!
                    start {BATCH} --compare $a $b --pin 0:1
                    await allows $a 0; await allows $b 1; kill -KILL $!
                    await allows $a 0-2; await allows $b 0""")

    def test_a_mask_comes_back_with_the_cpus_that_were_offline(self):
        online = "/sys/devices/system/cpu/cpu2/online"
        status = self.sh(f"""load workload sleep 1; a=$!; load workload sleep 1; echo 0 >{online}
                             {REPORT} --compare $a $! --pin 0:1 -d 0.2 >/dev/null
                             echo 1 >{online}; cat /proc/$a/status""")
        self.assertIn("Cpus_allowed_list:\t0-2\n", status)

    def test_a_process_that_another_run_has_pinned_is_refused(self):
        done = self.attempt(f"""
            load workload sleep 1; a=$!; load workload sleep 1; b=$!
            start {BATCH} --compare $a $b --pin 0:1
            await grep -qx "Cpus_allowed_list:.1" /proc/$b/status
            {REPORT} --compare $b $a --pin 2:2 || echo refused
            kill $!; wait $!; {REPORT} --compare $a $b --pin 2:2 -d 0.1 >/dev/null
            cat /proc/$a/status /proc/$b/status""")
        self.assertIn("another schedtop has pinned it", done.stderr)
        self.assertEqual(allowed_cpus(done.stdout), ["0-2", "0-2"])

    def test_an_unpinned_process_follows_its_cpuset_again(self):
        group = "/sys/fs/cgroup/small"
        self.change(f"echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control; mkdir {group}",
                    f"tidy_up; rmdir {group}")
        status = self.sh(f"""echo 0-1 >{group}/cpuset.cpus
                             load inside small workload sleep 1; a=$!
                             load inside small taskset -c 1 workload sleep 1
                             {REPORT} --compare $a $! --pin 0:0 -d 0.1 >/dev/null
                             echo 0-2 >{group}/cpuset.cpus
                             cat /proc/$a/status /proc/$!/status""")
        self.assertEqual(allowed_cpus(status), ["0-2", "1"])

    def test_root_pins_and_compares_under_hidepid_for_another_group(self):
        self.change("mount -o remount,hidepid=invisible,gid=7 /proc",
                    "mount -o remount,hidepid=off,gid=0 /proc")
        comparison = self.json(f"""
            load setpriv --reuid 65534 workload spin 2; a=$!
            load setpriv --reuid 65534 workload spin 1
            {REPORT} --compare $a $! --pin 0:1 -d 0.3; cat /proc/$a/status >status""")["compare"]
        for side in "ab":
            self.assertGreater(comparison[side]["counters"]["task-clock"], 0)
            self.assertIsNotNone(comparison[side]["counters"]["cpu-migrations"])
        self.assertEqual(allowed_cpus(self.sh("cat status")), ["0-2"])

    def test_root_maps_perfs_rings_beyond_the_limit_of_locked_memory(self):
        self.change("sysctl kernel.perf_event_mlock_kb=0", "sysctl kernel.perf_event_mlock_kb=516")
        self.assertTrue(self.json(f"ulimit -l 0; {REPORT} --exact -d 0.2")["exact"])

    def test_hidepid_is_said_and_blames_nobody(self):
        self.sh("load taskset -c 1 workload -n secret spin 4")
        for mode in ("noaccess", "invisible"):
            with self.subTest(mode):
                self.change(f"mount -o remount,hidepid={mode} /proc",
                            "mount -o remount,hidepid=off /proc")
                report = self.json(f"as_nobody {REPORT} -n 3")
                self.assertNotIn("secret", {task["comm"] for task in report["tasks"]})
                self.assertIn("does not show", report["unavailable"]["other_tasks"])
                self.assertGreater(report["cpus"][1]["busy_pct"], 95)
                self.assertGreater(report["cpus"][1]["queue"], 2)
                self.assertEqual(report["findings"], [])
                self.assertFalse(self.doctor()["tasks"]["available"])
                self.assertTrue(self.doctor(user="")["tasks"]["available"])

    def test_each_of_the_doctors_commands_mends_its_gap(self):
        proofs = {
            "schedstats": ("", lambda report: report["summary"]["counters"]["sched_count"]),
            "cpu-events": ("", has_cpu_events),
            "exact": ("--exact", lambda report: report["exact"]),
            "process-events": ("--compare-run true true --runs 2", lambda report:
                               "paranoid" not in report["compare"]["verdict"]["missing"]),
        }
        for name, (options, works) in proofs.items():
            with self.subTest(name):
                self.sh("tidy_up")
                check = self.doctor()[name]
                self.assertFalse(check["available"] or
                                 works(self.json(f"as_nobody {REPORT} {options}")))
                self.sh(check["command"].removeprefix("sudo "))
                self.assertTrue(self.doctor()[name]["available"])
                self.assertTrue(works(self.json(f"as_nobody {REPORT} {options}")))

    def test_sudo_mends_every_gap_of_perf(self):
        checks = self.doctor(user="")
        self.assertEqual({name for name, check in checks.items() if not check["available"]},
                         {"schedstats", "pmu", "tunables"})
        self.assertIn("no hardware counters", checks["pmu"]["state"])

    def test_the_doctors_command_mounts_cgroups(self):
        self.sh("umount /sys/fs/cgroup")
        self.sh(self.doctor()["cgroups"]["command"].removeprefix("sudo "))
        self.assertTrue(self.doctor()["cgroups"]["available"])
