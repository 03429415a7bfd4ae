"""A process's run time is its CPU clock, and polls stay on time, whatever the machine is doing."""
import json
import signal

from harness import wait_for
from live.support import WORKLOAD, LiveCase, json_lines, run_s


class Totals(LiveCase):
    def test_a_storm_of_threads_adds_up_to_the_clock_of_its_process(self):
        for options in ((), ("--exact",)):
            window, clocks = self.measure((WORKLOAD, "-t", 0.6, "short-threads", 400, 1),
                                          "-d", 0.1, *options)
            self.assertAlmostEqual(run_s(window, clocks["pid"]), clocks["cpu_s"],
                                   delta=0.03 * clocks["cpu_s"] + 0.005)
            if not options:
                exited = [row for row in window["tasks"]
                          if row["pid"] == clocks["pid"] and row.get("exited_threads")]
                self.assertEqual([(row["tid"], row["wait_s"]) for row in exited], [(0, None)])

    def test_threads_that_live_on_leave_no_row_of_exited_ones(self):
        spinner = self.start(WORKLOAD, "spin", 3)
        for window in self.batch("-p", spinner.pid, "-d", 0.05, "-n", 5):
            self.assertTrue(window["tasks"])
            self.assertNotIn(0, [row["tid"] for row in window["tasks"]])

    def test_a_poll_that_is_held_up_says_so(self):
        process = self.schedtop("--batch", "--format", "json", "-d", 0.05)
        process.stdout.readline()
        self.stop(process)
        self.measure((WORKLOAD, "-t", 0.2, "sleep", 1))
        process.send_signal(signal.SIGCONT)
        wait_for(lambda: json.loads(process.stdout.readline())["summary"]["late_polls"],
                 "a late poll")

    def test_pressure_comes_back_after_a_failed_read(self):
        root = self.tmp / "root"
        (root / "proc/pressure").mkdir(parents=True)
        (root / "proc/stat").symlink_to("/proc/stat")
        process = self.schedtop("--sysroot", root, "--batch", "--format", "json", "-d", 0.02)

        def pressure():
            return json_lines(process.stdout.readline())[0]["summary"]["pressure_pct"]

        self.assertIsNone(pressure())
        (root / "proc/pressure/cpu").write_text("some avg10=0 avg60=0 avg300=0 total=5\n")
        wait_for(lambda: pressure() == 0, "pressure to be read")
