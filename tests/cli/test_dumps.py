"""Copies of /proc/schedstat, in the forms that kernels write and that people save."""
import json
import re

from cli.files import BUSY, FileCase, dump, pair, pair_text, row
from harness import output, report, run

TWO = dump(1) + dump(3)


def first_domain(result):
    return result["cpus"][0]["domains"][0]


def idle_and_busy(result):
    counters = first_domain(result)["counters"]
    return counters["idle_lb_count"], counters["busy_lb_count"]


class Sources(FileCase):
    def test_files_a_concatenation_a_pipe_and_a_folder_agree(self):
        expected = report("--replay", *pair("v17-8cpu"))
        for path, name in zip(pair("v17-8cpu"), ("schedstat-before", "schedstat-after")):
            self.write(path.read_text(), name)
        self.assertEqual(self.replay(pair_text("v17-8cpu")), expected)
        self.assertEqual(report("--replay", "-", input=pair_text("v17-8cpu")), expected)
        self.assertEqual(report("--replay", self.tmp), expected)

    def test_a_scoreboard_folder_names_the_levels(self):
        for path, name in zip(pair("v15-8cpu"), ("schedstat-before", "schedstat-after")):
            self.write(path.read_text(), name)
        self.write("domain0:SMT\r\ndomain1:MC\r\ndomain2:NUMA\r\n", "domain_map.cfg")
        levels = report("--replay", self.tmp)["summary"]["levels"]
        self.assertEqual([level["name"] for level in levels], ["SMT", "MC", "NUMA"])

    def test_another_folder_is_refused(self):
        self.assertFails(["--replay", self.tmp], self.tmp, "no schedstat-before")

    def test_one_dump_gives_totals_since_boot(self):
        result = self.replay(dump(100))
        self.assertEqual((result["since_boot"], result["elapsed_s"]), (True, 400))
        self.assertEqual(result["cpus"][0]["counters"]["rq_cpu_time"], 700)
        self.assertIn("400s since boot", output("--replay", self.tmp / "input"))

    def test_one_dump_gives_its_hz_if_only_one_usual_rate_fits(self):
        def lone(jiffies, busy_s):
            return f"version 15\ntimestamp {jiffies}\ncpu0 0 0 0 0 0 0 {busy_s * 10**9} 0 9\n"

        for hz, up_s in ((1000, 100), (100, 5000)):
            result = self.replay(lone(2**32 + (up_s - 300) * hz, up_s * 9 // 10))
            self.assertEqual((result["hz"], result["hz_assumed"], result["elapsed_s"],
                              result["summary"]["busy_pct"]), (hz, True, up_s, 90))
            self.assertIn(f"HZ {hz} (inferred", output("--replay", self.tmp / "input"))
        at_300_or_1000 = lone(2**32 - 80000, 1)
        self.assertRefused(at_300_or_1000, "--hz")
        self.assertEqual(self.replay(at_300_or_1000, "--hz", 1000)["elapsed_s"], 220)

    def test_hz_is_assumed_until_it_is_given(self):
        results = self.replay(TWO), self.replay(TWO, "--hz", 1000)
        self.assertEqual([(r["hz"], r["hz_assumed"], r["elapsed_s"]) for r in results],
                         [(250, True, 2), (1000, False, 0.5)])
        self.assertIn("HZ 250 (assumed", output("--replay", self.tmp / "input"))

    def test_hz_mends_a_recording_of_dumps(self):
        source = self.write(TWO + dump(4))
        batch = "--batch", "--format", "json", "--hz", 1000
        self.assertEqual(
            output("--replay", "-", *batch, input=output("--replay", source, "--record", "-")),
            output("--replay", source, *batch))

    def test_each_interval_of_a_series(self):
        lines = output("--replay", self.write(TWO + dump(8)), "--batch", "--format", "json")
        self.assertEqual([(r["start_s"], r["elapsed_s"], r["summary"]["counters"]["pcount"])
                          for r in map(json.loads, lines.splitlines())], [(0, 2, 36), (2, 5, 90)])

    def test_dumps_do_not_mix_with_a_recording_or_another_version(self):
        self.assertFails(["--replay", self.write(TWO), BUSY], BUSY, "replayed alone")
        self.assertRefused(dump(1, version=15) + dump(3, version=16), "line 12", "different kern")


class KernelForms(FileCase):
    def test_idle_and_busy_swap_at_version_16(self):
        for version, expected in {15: (2, 18), 16: (18, 2), 17: (24, 2)}.items():
            result = self.replay(dump(1, version=version) + dump(3, version=version))
            self.assertEqual(idle_and_busy(result), expected, version)

    def test_openeuler_says_16_in_the_order_of_15(self):
        text = re.sub(r"^cpu.*", r"\g<0> 1 2 3 4 5 6 7",
                      dump(1, version=16) + dump(3, version=16), flags=re.M)
        self.assertEqual(idle_and_busy(self.replay(text)), (2, 18))

    def test_kernels_part_way_to_17(self):
        for text in (TWO.replace(" MC ", " "), TWO.replace("version 17", "version 16")):
            self.assertEqual(first_domain(self.replay(text))["counters"],
                             first_domain(self.replay(TWO))["counters"])

    def test_android_adds_lines(self):
        text = re.sub(r"^(cpu|domain).*\n", rf"\g<0>eas {row(range(20))}\n", TWO, flags=re.M)
        self.assertEqual(self.replay(text), self.replay(TWO))

    def test_names_that_look_like_hex(self):
        for name in ("DIE", "CACHE", "CLS"):
            self.assertEqual(first_domain(self.replay(TWO.replace("MC", name)))["name"], name)

    def test_masks_of_any_width(self):
        text = dump(1, cpus=[0, 4], levels=[("SMT", [0, 4])])
        for written in ("11", "0011", "00000000," * 7 + "00000011"):
            result = self.replay(text.replace("00000011", written))
            self.assertEqual(first_domain(result)["cpus"], "0,4")

    def test_an_excerpt_is_read_with_a_warning(self):
        result, warnings = self.replay_with_warnings(
            "".join(dump(second, [127], [("SMT", [63, 127])]) for second in range(3)))
        self.assertEqual(first_domain(result)["cpus"], "63,127")
        self.assertRegex("\n".join(warnings), r"\A.*line 4: .* no lines for CPUs 63\Z")

    def test_no_domains_and_a_wait_far_above_the_run_time(self):
        result = self.replay("version 15\ntimestamp 129475\ncpu0 0 0 9 1 5 5 1000 9000 7\n")
        self.assertEqual(result["cpus"][0]["domains"], [])
        self.assertEqual(result["cpus"][0]["run_delay_pct"], 900)
        self.assertEqual(result["elapsed_s"], 817.9)

    def test_large_counters_keep_every_digit(self):
        cpu = self.replay(f"version 15\ntimestamp 5000000000\n"
                          f"cpu0 0 0 4000000000 1 5 5 {2**53 + 1} 0 7\n")["cpus"][0]["counters"]
        self.assertEqual((cpu["sched_count"], cpu["rq_cpu_time"]), (4000000000, 2**53 + 1))

    def test_a_wrap_since_boot_shows_no_share_above_100(self):
        result = self.replay("version 15\ntimestamp 5000000000\ncpu0 0 0 9 1 5 500 1 1 7\n")
        self.assertIsNone(result["cpus"][0]["ttwu_local_pct"])
        self.assertIn("wrapped", result["unavailable"]["ttwu_local_pct"])

    def test_a_wrap_between_dumps_is_no_spike(self):
        text = dump(1, counters=[2**32 - 3] * 45) + dump(2, counters=[4] * 45)
        self.assertEqual(idle_and_busy(self.replay(text)), (7, 7))

    def test_a_reboot_is_not_an_interval(self):
        result = self.replay(dump(9) + dump(2))
        self.assertEqual({result["elapsed_s"], *result["summary"]["counters"].values()}, {None})
        self.assertIn("rebooted", result["unavailable"]["elapsed_s"])
        self.assertIn("no interval", output("--replay", self.tmp / "input"))

    def test_a_reboot_costs_a_series_only_its_own_interval(self):
        result = self.replay(dump(7) + dump(9) + dump(2) + dump(3))
        self.assertEqual((result["elapsed_s"], result["cpus"][0]["wakeups_per_s"]), (3, 5))
        self.assertIn("rebooted", result["unavailable"]["some_intervals"])

    def test_unknown_versions_are_named(self):
        for version in (12, 14, 18):
            self.assertRefused(dump(1, version=version), "line 1", f"version {version} is not")


class AsPeopleSaveThem(FileCase):
    def test_forms_that_read_like_the_clean_one(self):
        forms = {
            "CRLF": TWO.replace("\n", "\r\n"),
            "BOMs": "\ufeff" + dump(1) + "\ufeff" + dump(3),
            "blank lines": "\n" + TWO.replace("\n", "\n\n"),
            "trailing spaces": TWO.replace("\n", " \t\n"),
            "tabs": TWO.replace(" ", "\t"),
            "no-break spaces": TWO.replace(" ", "\u00a0"),
            "lone CRs": TWO.replace("\n", "\r"),
            "grep's colours": TWO.replace("cpu", "\x1b[01;31m\x1b[Kcpu\x1b[m\x1b[K"),
            "indented": re.sub("^", "    ", TWO, flags=re.M),
            "mail quoting": re.sub("^", "> > ", TWO, flags=re.M),
            "no last newline": TWO.rstrip(),
            "prompts": "".join(f"$ cat /proc/schedstat\n{dump(n)}" for n in (1, 3)) + "$ ",
            "markdown": f"# Results\n```\n{TWO}```\n",
            "a mail with code": f"Hi,\nint f(void)\n{{\n\treturn 0;\n}}\n{TWO}-- \nme\n",
        }
        expected = self.replay(TWO)
        for name, text in forms.items():
            with self.subTest(name):
                self.assertEqual(self.replay_with_warnings(text), (expected, []))

    def test_a_line_wrapped_by_a_mailer(self):
        self.assertRefused(TWO.replace(" 20 ", "\n20 ", 1), "line 4", "cut or wrapped")

    def test_a_mangled_line_is_never_passed_over(self):
        for good, bad, line in (("cpu1 3", "cpu1 x", 11), ("cpu1 3", "cpu1 -3", 11),
                                ("timestamp 4294968046", "timestamp 4,294,968,046", 9),
                                ("MC 00000003 3", "MC 0x3 3", 10), ("cpu1 3", "pu1 3", 12)):
            with self.subTest(bad):
                self.assertRefused(TWO.replace(good, bad), f"line {line}:")

    def test_no_cut_goes_unremarked(self):
        """Only one that leaves a whole machine of one CPU and no domains cannot be told."""
        whole = dump(1234, range(4), [("MC", range(4))], counters=[7] * 44 + [0])
        one_cpu = whole[:whole.index("domain0")]
        for length in range(0, len(whole) - 1, 5):
            cut = whole[:length]
            if not (cut.startswith(one_cpu) and len(cut) < len(one_cpu + "domain0")):
                self.assertIn("schedtop: ", run("--replay", self.write(cut)).stderr, cut)
