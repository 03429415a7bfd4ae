"""--compare-run beside hyperfine, and --compare of two servers beside their own clocks."""
import json
import resource
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from measure import BUILD, SCHEDTOP, Command, judge, process_clock, show, words

ROUNDS = 9
EMPTY_RUNS = 200
RATES = (500, 2000)
SERVE_S = 10
NGINX = """daemon off; worker_processes 2; pid pid; error_log stderr; events {{}}
http {{ access_log log; keepalive_requests 1000000;
        client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
        uwsgi_temp_path .; scgi_temp_path .;
        server {{ listen unix:{folder}/socket; return 200 ok; }} }}"""


def json_of(command: Command, text: str = "") -> Any:
    return json.loads(subprocess.run(words(command), input=text, capture_output=True, text=True,
                                     check=True).stdout)


def ours(commands: list[str], runs: int) -> Command:
    return [SCHEDTOP, "--format", "json", "--runs", runs, "--compare-run", *commands]


def theirs(commands: list[str], runs: int, *options: object) -> Command:
    return ["hyperfine", "--style", "none", "--warmup", 1, "--runs", runs, *options, *commands]


def cost_s(command: Command) -> tuple[float, float]:
    """Elapsed time, and the CPU time of the tool and its children."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(words(command), capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2])


def cost_of_a_run_ms(tool: Callable[[list[str], int], Command]) -> list[float]:
    """The difference leaves out start-up, such as hyperfine's timing of its shell."""
    few, many = (cost_s(tool([":", ": "], runs)) for runs in (2, EMPTY_RUNS + 2))
    return [1000 * (more - less) / (2 * EMPTY_RUNS) for less, more in zip(few, many)]


def compare_means(folder: Path) -> None:
    commands = [f"{BUILD}/tests/helpers/workload burn 50", "sleep 0.05"]
    rounds = []
    for _ in range(ROUNDS):
        sides = json_of(ours(commands, 5))["compare"]["sides"]
        cost_s(theirs(commands, 5, "--export-json", folder / "means"))
        burn, sleep = json.loads((folder / "means").read_text())["results"]
        rounds.append((sides[0]["counters"]["task-clock"], 1000 * (burn["user"] + burn["system"]),
                       1000 * sides[1]["elapsed_s"], 1000 * sleep["mean"]))
    means = [statistics.median(column) for column in zip(*rounds)]
    for what, own, peer in (("CPU time of 50 ms of work", *means[:2]),
                            ("elapsed time of sleep 0.05", *means[2:])):
        show(what, f"{own:.2f} ms; hyperfine {peer:.2f} ms")
        judge("  the difference", 100 * abs(own / peer - 1), 2, "%")


def runs() -> None:
    """what a run costs in --compare-run and in hyperfine with a shell, and their means"""
    rounds = [cost_of_a_run_ms(ours) + cost_of_a_run_ms(theirs) for _ in range(ROUNDS)]
    costs = [statistics.median(column) for column in zip(*rounds)]
    judge("an empty run, against hyperfine's", costs[0], costs[2], " ms")
    judge("  its CPU time", costs[1], costs[3], " ms")
    with tempfile.TemporaryDirectory() as folder:
        compare_means(Path(folder))


class Server:
    def __init__(self, folder: Path, pid: int) -> None:
        self.folder, self.pid, self.answered = folder, pid, 0
        self.connection = socket.socket(socket.AF_UNIX)
        deadline = time.monotonic() + 10
        while self.connection.connect_ex(str(folder / "socket")) or len(self.pids()) < 3:
            assert time.monotonic() < deadline, "nginx did not start"
            self.connection.close()
            self.connection = socket.socket(socket.AF_UNIX)
            time.sleep(0.1)

    def pids(self) -> list[int]:
        children = subprocess.run(words(["pgrep", "-P", self.pid]), capture_output=True).stdout
        return [self.pid, *map(int, children.split())]

    def cpu_s(self) -> float:
        return sum(time.clock_gettime(process_clock(pid)) for pid in self.pids())

    def ask(self) -> None:
        self.connection.sendall(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
        self.answered += self.connection.recv(4096).endswith(b"ok")


@contextmanager
def nginx() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "conf").write_text(NGINX.format(folder=folder))
        command = words(["nginx", "-p", folder, "-c", "conf", "-e", "stderr"])
        with subprocess.Popen(command) as master:
            try:
                server = Server(Path(folder), master.pid)
                with server.connection:
                    yield server
            finally:
                master.terminate()


def generate_load(pair: tuple[Server, Server]) -> None:
    start = time.monotonic()
    for turn in range(RATES[0] * SERVE_S):
        time.sleep(max(start + turn / RATES[0] - time.monotonic(), 0))
        for server, rate in zip(pair, RATES):
            for _ in range(rate // RATES[0]):
                server.ask()


def servers() -> None:
    """two nginx servers at request rates of 1 to 4, against their processes' CPU clocks"""
    with nginx() as light, nginx() as heavy:
        pair = light, heavy
        with subprocess.Popen(
                words([SCHEDTOP, "--record", "-", "--compare", *(f"tree:{s.pid}" for s in pair),
                       *(f"--requests=wc -l <{s.folder}/log" for s in pair)]),
                stdout=subprocess.PIPE, text=True, pipesize=1 << 20) as recorder:
            assert recorder.stdout
            recording = recorder.stdout.readline() + recorder.stdout.readline()
            before = [server.cpu_s() for server in pair]
            generate_load(pair)
            recorder.terminate()
            recording += recorder.stdout.read()
        sides = json_of([SCHEDTOP, "--replay", "-", "--format", "json"],
                        recording)["compare"]["sides"]
        for server, start_s, side in zip(pair, before, sides):
            used_s, each_s = server.cpu_s() - start_s, side["metrics"]["cpu_per_request_s"]
            counted_s = side["counters"]["task-clock"] / 1000
            show(f"{server.answered} requests", f"{counted_s:.4f} s, {1e6 * each_s:.2f} us each;"
                 f" the clocks give {used_s:.4f} s, {1e6 * used_s / server.answered:.2f} us")
            judge("  error of CPU time", 100 * abs(counted_s / used_s - 1), 3, "%")
            judge("  error of CPU time a request",
                  100 * abs(each_s * server.answered / used_s - 1), 3, "%")
