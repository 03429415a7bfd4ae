import re

from harness import report
from screen.terminal import RECORDING, ScreenCase, pair


class Layouts(ScreenCase):
    def test_few_cpus_get_panels_with_the_figures_of_the_report(self):
        text = self.open("--replay", *pair("v17-8cpu")).settled()
        cpus = report("--replay", *pair("v17-8cpu"))["cpus"]
        self.assertEqual(re.findall(r"[╭┏] CPU (\d)", text), list("01234567"))
        self.assertEqual(re.findall(r"[│┃] busy .*?~(\d+)%", text),
                         [f"{cpu['busy_pct']:.0f}" for cpu in cpus])
        self.assertEqual(re.findall(r"[│┃] queue .*?(\d\.\d\d)", text),
                         [f"{cpu['queue']:.2f}" for cpu in cpus])

    def test_more_get_rows(self):
        text = self.open("--replay", self.many_cpus(32, queued=21)).settled()
        self.assertEqual(sorted(map(int, re.findall(r"(\d+) ■", text))), list(range(32)))
        self.assertRegex(text, r"worst +CPU 21 +busy ~100% +queue 3\.00")

    def test_512_fit_a_heat_map_and_the_worst_is_named(self):
        text = self.open("--replay", self.many_cpus(512, queued=333)).settled()
        self.assertEqual(text.count("▄"), 511)
        self.assertRegex(text, r"worst +CPU 333 +busy ~100% +queue 3\.00")

    def test_every_one_of_512_is_reachable(self):
        screen = self.open("--replay", self.many_cpus(512, queued=333))
        screen.press("g").expect(r"cursor +CPU 0 ")
        screen.press(*["Right"] * 510).expect(r"cursor +CPU 510 ")
        screen.press("Right", "Right", "Enter").expect(r"^ CPU 511\b")
        screen.press("Escape").expect("cursor")
        screen.answer("/", "77").expect("┏ CPU 77 ")
        screen.press("Escape").expect(r"cursor +CPU 77 ")
        screen.press("Down").expect(r"cursor +CPU 109 ")
        screen.answer("/", "512").expect("There is no such CPU")

    def test_a_forced_layout_scrolls(self):
        screen = self.open("--replay", self.many_cpus(512, queued=333))
        screen.press("v").expect("┏ CPU 333 ")
        screen.press("G").expect("┏ CPU 511 ")
        screen.press("v").expect(r"^ +511 ■")

    def test_sorting_orders_panels(self):
        screen = self.open("--replay", self.many_cpus(6, queued=4))
        screen.press(">", ">").expect("Sorted by queue")
        self.assertEqual(re.findall(r"CPU (\d) [─━]", screen.settled()), list("401235"))
        self.assertEqual(re.findall(r"CPU (\d) [─━]", screen.press("R").settled()), list("012354"))

    def test_only_the_chosen_cpus_are_shown(self):
        text = self.open("--replay", *pair("v17-8cpu"), "-C", "2,5").settled()
        self.assertEqual(re.findall(r"[╭┏] CPU (\d)", text), ["2", "5"])


class Detail(ScreenCase):
    def test_enter_opens_every_counter(self):
        screen = self.open("--replay", self.many_cpus(4, queued=2), size=(120, 70))
        screen.press("Enter").expect(r"^ CPU 2\b")
        screen.expect(r"pcount +100\b")
        text = screen.settled()
        for name in report("--replay", *pair("v17-8cpu"))["cpus"][0]["counters"]:
            self.assertIn(name, text)

    def test_what_is_off_is_not_zero(self):
        screen = self.open("--replay", *pair("v17-schedstats-off"), size=(120, 70))
        screen.press("Enter").expect(r"sched_count +off +schedstats are off")

    def test_a_cpu_lists_its_longest_runner_first(self):
        cpu = report("--replay", RECORDING, "-n", 1)["cpus"][0]
        screen = self.open("--replay", RECORDING, size=(120, 70)).press("g", "Enter")
        self.assertEqual(int(screen.expect(r"TID TASK +CPU.*\n +(\d+)")[1]), cpu["tasks"][0]["tid"])


class ThisMachine(ScreenCase):
    def test_the_first_screen_has_figures_whatever_the_kernel_lacks(self):
        screen = self.open("-d", "0.2")
        screen.expect(r"LIVE")
        screen.expect(r"busy .*\d%")
        for key in "12":
            self.assertNotIn("n/a", screen.press(key).settled())
        self.assertEqual(screen.quit(), 0)
