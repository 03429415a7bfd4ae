"""--from, --to and PATH@FROM..TO, and the wall-clock times in reports."""
import json
import os
from datetime import datetime, timedelta, timezone

from cli import nights
from cli.files import FileCase, pair
from harness import output, report

# Central Europe, spelt out so that no zone file is needed.
BERLIN = {**os.environ, "TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}


class Ranges(FileCase):
    def setUp(self):
        super().setUp()
        self.night = self.write(nights.recording("2026-12-23 23:00+01:00", 5 * 60 + 1, step_s=60,
                                                 pinned=lambda n: 4 * (250 < n <= 260)), "night")

    def span(self, *args, path=None):
        result = report("--replay", path or self.night, *args, env=BERLIN)
        return result["start_unix_s"], result["unix_time_s"]

    def test_the_spellings_of_one_time(self):
        moment = nights.unix("2026-12-24 03:10+01:00")
        for text in ("03:10", "3:10", "03:10:00", "3:10am", "3:10 AM", "@03:10", "12-24 03:10",
                     "2026-12-24 03:10", "2026-12-24T03:10:00", "2026-12-24T02:10:00Z",
                     "02:10 UTC", "2026-12-24 03:10:00 +0100", "2026-12-23 21:10-05:00",
                     f"@{moment}", f"@{moment}.0", "-50m", "-3000", "+4h10m", "+250min"):
            with self.subTest(text):
                self.assertEqual(self.span("--from", text)[0], moment)
                self.assertEqual(self.span("--to", text)[1], moment)

    def test_times_pasted_from_logs(self):
        moment = nights.unix("2026-12-24 03:10+01:00")
        for text in ("Dec 24 03:10:00", "24 December 2026 3:10am", "December 24, 2026 03:10",
                     "Thu 2026-12-24 03:10:00 CET", "Thu Dec 24 03:10:00 CET 2026",
                     "Thu Dec 24 03:10:00 2026", "Thu 24 Dec 2026 03:10:00 AM CET",
                     "Thu, 24 Dec 2026 02:10:00 +0000", "24/Dec/2026:03:10:00 +0100",
                     "2026/12/24 03:10:00", "2026-12-24 03:10:00,123", "thursday 03:10",
                     "Wed 21:10 -05", str(moment), "-50 minutes", "+4 hours 10 mins"):
            with self.subTest(text):
                self.assertEqual(self.span("--from", text)[0], moment)
        for text in ("Fri 03:10", "Wed Dec 24 03:10", "Dec 24 03:10:00 2025"):
            self.assertFails(["--replay", self.night, "--from", text], "is outside", env=BERLIN)
        self.assertFails(["--replay", self.night, "--from", "03:10 PST"], "not the local zone",
                         env=BERLIN)

    def test_ago_is_by_the_clock(self):
        start = datetime.now(timezone.utc) - timedelta(hours=9, minutes=30)
        path = self.write(nights.recording(start.isoformat(), 6, step_s=3600), "earlier")
        self.assertEqual(self.span("--from", "7 hours ago", path=path)[0],
                         int(start.timestamp()) + 2 * 3600)
        self.assertFails(["--replay", path, "--from", "10m ago"], "is outside")

    def test_an_end_follows_its_start(self):
        for start, end, length_s in (("23:50", "00:10", 1200), ("03:10", "+2m", 120),
                                     ("-15m", "+5m", 300), ("+10m", "+15m", 300),
                                     ("2026-12-24", "-3h", 3600)):
            first, last = self.span("--from", start, "--to", end)
            self.assertEqual(last - first, length_s, (start, end))
        first, last = self.span("--from", "03:10", "-n", 3)
        self.assertEqual(last - first, 180)

    def test_an_end_follows_its_start_late_in_a_long_recording(self):
        text = nights.recording("2026-12-01 00:00+01:00", 30 * 24, step_s=3600)
        month = self.write(text, "month")
        first, last = self.span("--from", "2026-12-24 23:00", "--to", "02:00", path=month)
        self.assertEqual((first, last - first), (nights.unix("2026-12-24 23:00+01:00"), 3 * 3600))

    def test_a_time_outside_gets_the_range(self):
        for option, text in (("--from", "05:00"), ("--to", "2026-12-25 03:10"), ("--from", "-6h"),
                             ("--to", "+1d"), ("--from", "@1"), ("--from", "1999-01-01")):
            self.assertFails(["--replay", self.night, option, text], f"'{text}' is outside",
                             "from 2026-12-23 23:00:00 to 2026-12-24 04:00:00 +0100", env=BERLIN)
        self.assertFails(["--replay", self.night, "--from", "-1h", "--to", "-2h"], "no interval")
        self.assertFails(["--replay", *pair("v17-8cpu"), "--from", "03:10"], "no wall clock")

    def test_what_is_no_time(self):
        for text in ("soon", "25:00", "03:60", "310", "2026-02-30", "13pm", "-15x", "01/02 03:10",
                     "Dec 32", "Dec 2026", "Feb 29 03:10 2027", "ago", "-1 month", "03:10 +01000"):
            self.assertFails(["--replay", self.night, "--from", text], "such as 03:10", status=2)

    def test_a_time_that_comes_twice_is_ambiguous(self):
        days = self.write(nights.recording("2026-12-23 00:00+01:00", 49, step_s=3600), "days")
        self.assertFails(["--replay", days, "--from", "03:00"], "ambiguous",
                         "'2026-12-23 03:00:00 +0100' or '2026-12-24 03:00:00 +0100'", env=BERLIN)
        autumn = self.write(nights.recording("2026-10-25 00:00+02:00", 13, step_s=1800), "autumn")
        self.assertFails(["--replay", autumn, "--from", "2026-10-25 02:30"], "ambiguous",
                         "02:30:00 +0200' or '2026-10-25 02:30:00 +0100'", env=BERLIN)
        for text in ("2026-10-25 02:30:00 +0100", "02:30 CET"):
            self.assertEqual(self.span("--from", text, path=autumn)[0],
                             nights.unix("2026-10-25 02:30+01:00"))

    def offset(self, path, *args):
        result = report("--replay", path, *args)
        return result["start_s"], result["elapsed_s"]

    def test_a_clock_that_was_set_back_hides_no_time(self):
        path = self.write(nights.stepped(100, {40: -3600}))
        self.assertEqual(self.offset(path, "--from", "03:00:10Z", "--to", "+5s"), (10, 5))
        self.assertEqual(self.offset(path, "--from", "02:01:00Z"), (60, 39))
        self.assertEqual(self.offset(path, "--from", "03:00:30Z", "--to", "02:00:50Z"), (30, 20))
        self.assertFails(["--replay", path, "--from", "02:30Z"], "is outside",
                         "03:00:39 +0000, then from 2026-12-24 02:00:40", env={"TZ": "UTC"})

    def test_nor_does_one_that_jumped_and_came_back(self):
        month_s = 30 * 86400
        text = nights.stepped(100, {49: month_s, 52: -month_s})
        version_1 = text.replace('"version": 2', '"version": 1').replace("clock_steps", "other")
        for path in (self.write(text), self.write(version_1, "old")):
            for second in (20, 48, 53, 80):
                moment = nights.unix("2026-12-24 03:00Z") + second
                self.assertEqual(self.offset(path, "--from", f"@{moment}")[0], second)
            self.assertEqual(self.offset(path, "--from", "2027-01-23 03:00:50Z")[0], 50)

    def test_a_time_that_a_step_repeats_is_told_apart_by_offsets(self):
        self.assertFails(["--replay", self.write(nights.stepped(100, {40: -30})), "--from",
                          "03:00:20Z"], "say '+20.000s' or '+50.000s'")

    def test_offsets_go_on_after_a_reboot_with_the_clock_behind(self):
        path = self.write(nights.recording("2026-12-24 03:00Z", 11)
                          + nights.recording("2026-12-24 02:00Z", 11, boot="next"))
        self.assertEqual(self.offset(path, "--from", "02:00:04Z"), (14, 6))
        self.assertEqual(self.offset(path, "--from", "-3s"), (17, 3))

    def test_files_of_one_boot_join_in_the_order_of_writing(self):
        header, *lines = nights.stepped(20, {10: -3600}).splitlines(keepends=True)
        paths = [self.write(header + "".join(part), name)
                 for name, part in (("late", lines[10:]), ("early", lines[:11]))]
        result = report("--replay", *paths)
        self.assertEqual((result["elapsed_s"], result.get("gap")), (19, None))

    def test_a_saved_range_is_that_range(self):
        part = ["--from", "03:05", "--to", "03:25"]
        saved = self.replay(output("--replay", self.night, *part, "--record", "-", env=BERLIN))
        direct = report("--replay", self.night, *part, env=BERLIN)
        for key in ("start_unix_s", "elapsed_s", "summary", "tasks"):
            self.assertEqual(saved[key], direct[key])

    def test_reports_give_the_date_and_the_time(self):
        text = output("--replay", self.night, env=BERLIN)
        self.assertIn("2026-12-23 23:00:00 to 2026-12-24 04:00:00 +0100", text)
        self.assertIn("pinned, 2026-12-24 03:10:00-03:20:00", text)

    def test_each_end_has_its_own_offset_over_a_change_of_summer_time(self):
        autumn = self.write(nights.recording("2026-10-25 02:59:45+02:00", 54), "autumn")
        start = "2026-10-25 02:59:45 +0200"
        self.assertIn(f"{start} to 02:00:38 +0100", output("--replay", autumn, env=BERLIN))
        self.assertEqual(report("--replay", autumn, "--from", start, env=BERLIN)["elapsed_s"], 53)

    def test_a_diff_of_two_ranges(self):
        parts = ["01:10..01:20", "03:10..03:20"]
        files = [self.write(output("--replay", f"{self.night}@{part}", "--record", "-",
                                   env=BERLIN), part) for part in parts]
        direct, saved = (json.loads(output("--diff", *operands, "--format", "json", env=BERLIN))
                         for operands in ([f"{self.night}@{part}" for part in parts], files))
        self.assertEqual((direct["elapsed_s"], direct["findings"][0]["id"]), (600, "pinned"))
        self.assertEqual(direct["summary"], saved["summary"])
        self.assertEqual(direct["old"]["start_unix_s"], nights.unix("2026-12-24 01:10+01:00"))
        self.assertRegex(" ".join(output("--diff", *files, env=BERLIN).split()),
                         "old .* 2026-12-24 01:10:00 to 01:20:00 .* new .* 03:10:00 to 03:20:00")
        self.assertFails(["--diff", f"{self.night}@soon..", self.night], "'soon' is not a time")

    def test_a_file_of_the_same_spelling_stays_a_file(self):
        odd = self.write(nights.recording("2026-12-24 00:00Z", 3), "night@1..2")
        self.assertEqual(report("--replay", odd)["intervals"], 2)
