#!/usr/bin/env python3
"""Keeps a real server busy with machines, workers, users, jobs, bookings and readers that come and go.

Names and values never repeat. It prints the memory, open files and threads of the server and of one
worker, and the ledger's size, and exits with 1 if any is still growing in the last third of the run.
The server's clock is put a day ahead at intervals, so that the ledger ages past its retention.
"""

import argparse
import getpass
import http.client
import itertools
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

DAY = 86400
DAYS = 120  # in a whole run; the ledger keeps hours for 35
SAMPLES = 120
SHIFTED_CLOCK = Path(__file__).parent.parent / "support/shifted_clock.cpp"
GROUPS = ("physics", "biology", "chemistry")
CONFIG = f"""
GROUP_NAMES = {', '.join(GROUPS)}
GROUP_QUOTA_DYNAMIC_physics = 0.5
GROUP_QUOTA_DYNAMIC_biology = 0.3
GROUP_QUOTA_DYNAMIC_chemistry = 0.2
GROUP_ACCEPT_SURPLUS = true
GROUP_RESERVABLE_physics = true
NEGOTIATOR_INTERVAL = 5
CLASSAD_LIFETIME = 20
MATCH_TIMEOUT = 5
JOB_DEFAULT_LEASE_DURATION = 12
LEDGER_RETENTION_DAYS = 5
"""
PAGES = ("/", "/metrics", "/v1/dashboard/summary", "/v1/dashboard/groups", "/v1/dashboard/users",
         "/v1/dashboard/machines", "/v1/dashboard/jobs", "/v1/usage", "/v1/plans", "/v1/history?limit=50",
         "/v1/usage/series", "/v1/why?group=physics")
# How much a figure's peak in the last third may pass that in the middle third: a share, and an amount.
ALLOWED = {"MB": (0.05, 0.5), "files": (0, 4), "threads": (0, 2)}


@dataclass
class ScriptedWorker:
    """Speaks the workers' protocol and starts no process, so it can take anyone's jobs."""
    name: str
    machine: dict[str, Any]
    sequence: int = 0
    runs: dict[int, tuple[int, float]] = field(default_factory=dict)  # when each claim started, and ends


class Soak:
    def __init__(self, parley: str, folder: Path) -> None:
        self.parley, self.folder = parley, folder
        self.dice = random.Random(1)
        self.serial = itertools.count(1)
        self.counts: Counter[str] = Counter()
        self.days = 0
        self.users: deque[str] = deque(maxlen=12)
        self.clusters: deque[int] = deque()
        self.scripted: deque[ScriptedWorker] = deque()
        self.passing: deque[subprocess.Popen[bytes]] = deque()

    def new(self, kind: str) -> str:
        self.counts[kind] += 1
        return f"{kind}{next(self.serial)}"

    def send(self, method: str, path: str, body: Any = None, may_refuse: bool = False, hang_up: bool = False) -> Any:
        connection = http.client.HTTPConnection("pool")
        with socket.socket(socket.AF_UNIX) as connection.sock:
            connection.sock.connect(str(self.folder / "parley.sock"))
            connection.request(method, path, body and json.dumps(body))
            self.counts["request"] += 1
            if hang_up:
                return None
            response = connection.getresponse()
            text = response.read()
        if response.status != 200 and not (may_refuse and response.status < 500):
            sys.exit(f"{method} {path}: {response.status} {text.decode()}")
        return json.loads(text) if response.status == 200 and text[:1] in b"{[" else None

    def machine(self, name: str, **more: Any) -> dict[str, Any]:
        return {"Cpus": 8, "Memory": self.dice.randrange(16_000, 64_000), "Disk": 10**8, "Rack": f"rack-of-{name}",
                "Scripted": True, "Requirements": f'/Expr(TARGET.Label =!= "{name}")/', **more}

    def start_worker(self, name: str) -> subprocess.Popen[bytes]:
        command = [self.parley, "worker", "--dir", str(self.folder), "--name", name, "--cpus", "2"]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)

    def pass_a_day(self) -> None:
        self.days += 1
        (self.folder / "clock.new").write_text(f"+{self.days * DAY}\n")
        (self.folder / "clock.new").rename(self.folder / "clock")

    def replace_user(self) -> None:
        self.users.append(self.new("user"))

    def queue(self, base: dict[str, Any], size: int) -> None:
        cluster = self.send("POST", "/v1/clusters")["cluster"]
        jobs = [{"Label": self.new("job"), "RequestMemory": self.dice.randrange(1, 100)} for _ in range(size)]
        self.send("PUT", f"/v1/clusters/{cluster}", {"base": {"RequestCpus": 1, **base}, "jobs": jobs})
        self.clusters.append(cluster)
        while len(self.clusters) > 60:
            self.send("POST", "/v1/jobs/remove", {"ids": [str(self.clusters.popleft())]}, may_refuse=True)

    def submit(self) -> None:
        user, word = self.dice.choice(self.users), self.new("value")
        base = {"Cmd": f"/bin/{word}", "Owner": user, "AccountingGroup": f"{self.dice.choice(GROUPS)}.{user}",
                "Requirements": f'/Expr(TARGET.Scripted =?= true && !regexp("^{word}$", TARGET.Rack))/',
                "Rank": f"/Expr(TARGET.Memory % {next(self.serial)})/"}
        extras = ({}, {"ConcurrencyLimits": word}, {"MaxRuntime": 10**9}, {"GangSize": 2}, {"RequestCpus": 8},
                  {"Requirements": f'/Expr(TARGET.Rack == "{word}")/'})
        self.queue(base | self.dice.choice(extras), self.dice.randrange(2, 12))

    def submit_real(self) -> None:
        self.queue({"Cmd": "/bin/sleep", "Arguments": "1", "Iwd": "/", "Owner": getpass.getuser(),
                    "Requirements": "/Expr(TARGET.Scripted =!= true)/"}, 2)

    def change_jobs(self) -> None:
        chosen = {"ids": [str(self.dice.choice(self.clusters))]}
        self.send("POST", "/v1/jobs/hold", chosen | {"reason": self.new("value")}, may_refuse=True)
        self.send("POST", "/v1/jobs/edit", chosen | {"set": {self.new("attribute"): 1}}, may_refuse=True)
        self.send("POST", "/v1/jobs/release", chosen, may_refuse=True)

    def advertise(self) -> None:
        names = [self.new("machine") for _ in range(10)]
        self.send("POST", "/v1/slots", [self.machine(one, Name=f"slot1@{one}", Machine=one, Cpus=1, Rank=0,
                                                     Requirements=one.endswith("00")) for one in names])

    def replace_scripted_worker(self) -> None:
        name = self.new("worker")
        self.scripted.append(ScriptedWorker(name, self.machine(name)))
        if len(self.scripted) > 8:
            self.scripted.popleft()  # It falls silent, and its leases run out.

    def sync(self) -> None:
        now = int(time.time())
        for worker in self.scripted:
            ended = [claim for claim, (_, end) in worker.runs.items() if end <= now]
            results = [{"claim": claim, "outcome": "exited", "code": 0, "started": worker.runs.pop(claim)[0],
                        "ended": now, "wall_seconds": 3} for claim in ended]
            worker.sequence += 1
            reply = self.send("POST", "/v1/workers/sync", {
                "name": worker.name, "incarnation": "a", "sequence": worker.sequence, "time": now,
                "machine": worker.machine, "results": results,
                "running": [{"claim": claim, "started": start} for claim, (start, _) in worker.runs.items()]})
            for order in reply["run"]:
                worker.runs.setdefault(order["claim"], (now, now + self.dice.uniform(1, 6)))
            for stop in reply["stop"]:
                worker.runs[stop["claim"]] = (now, now)

    def replace_real_worker(self) -> None:
        self.passing.append(self.start_worker(self.new("worker")))
        if len(self.passing) > 1:
            leaving = self.passing.popleft()
            self.dice.choice((leaving.terminate, leaving.kill))()
            leaving.wait()

    def drain(self) -> None:
        machine = {"machine": self.scripted[len(self.scripted) // 2].name, "reason": self.new("value")}
        self.send("POST", "/v1/machines/drain", machine, may_refuse=True)
        self.send("POST", "/v1/machines/uncordon", machine, may_refuse=True)

    def book(self) -> None:
        name = self.new("booking")
        definition = {"deadline": int(time.time()) + self.days * DAY + 20, "stages": [{"count": 2, "duration": 5}],
                      "requirements": f'Rack =!= "{name}"'}
        self.send("POST", "/v1/reservations", {"group": "physics", "id": name, "definition": definition},
                  may_refuse=True)
        if self.dice.random() < 0.5:
            self.send("DELETE", f"/v1/reservations/{name}", may_refuse=True)

    def read(self) -> None:
        self.send("GET", self.dice.choice(PAGES))
        self.send("GET", f"/v1/jobs?attributes=Owner&constraint=Label==%22{self.new('value')}%22")
        self.send("GET", f"/v1/clusters/{self.clusters[-1]}?wait=30", hang_up=True)

    def chores(self, seconds: float) -> list[tuple[float, Callable[[], None]]]:
        """Each with the seconds between its turns. The first turns are taken in this order."""
        return [(10, self.replace_user), (3, self.replace_scripted_worker), (0.5, self.submit), (2, self.submit_real),
                (2, self.change_jobs), (1, self.advertise), (1, self.sync), (10, self.replace_real_worker),
                (7, self.drain), (2, self.book), (0.5, self.read), (seconds / DAYS, self.pass_a_day)]


def figures_of(name: str, pid: int) -> dict[str, float]:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return {f"{name} MB": int(status["RssAnon"].split()[0]) / 1024, f"{name} files": len(os.listdir(f"/proc/{pid}/fd")),
            f"{name} threads": int(status["Threads"])}


def run(soak: Soak, seconds: float, server: int, worker: int) -> list[dict[str, float]]:
    samples: list[dict[str, float]] = []

    def measure() -> None:
        files = {"ledger MB": "parley.db", "log MB": "parley.db-wal"}
        samples.append(figures_of("server", server) | figures_of("worker", worker)
                       | {name: (soak.folder / file).stat().st_size / 2**20 for name, file in files.items()})
        print(f"{time.monotonic() - start:5.0f} s", *(f"{value:.1f} {name}," for name, value in samples[-1].items()),
              file=sys.stderr)

    chores = soak.chores(seconds) + [(seconds / SAMPLES, measure)]
    start = time.monotonic()
    due = [start] * len(chores)
    while (first := min(due)) < start + seconds:
        time.sleep(max(0, first - time.monotonic()))
        turn = due.index(first)
        interval, chore = chores[turn]
        chore()
        due[turn] = max(first + interval, time.monotonic())
    return samples


def levels_off(samples: list[dict[str, float]]) -> bool:
    third = len(samples) // 3
    print(f"{'PEAK IN EACH THIRD':20}{'FIRST':>8}{'SECOND':>8}{'LAST':>8}")
    growing = []
    for name in samples[0]:
        peaks = [max(sample[name] for sample in samples[part * third:(part + 1) * third]) for part in range(3)]
        share, amount = ALLOWED[name.split()[1]]
        growing.append(peaks[2] > peaks[1] * (1 + share) + amount)
        print(f"{name:20}" + "".join(f"{peak:8.1f}" for peak in peaks) + ("  still grows" if growing[-1] else ""))
    return not any(growing)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parley", required=True, help="the program")
    parser.add_argument("minutes", type=float, nargs="?", default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        soak = Soak(options.parley, folder)
        soak.pass_a_day()
        (folder / "pool.conf").write_text(CONFIG)
        subprocess.run(["c++", "-shared", "-fPIC", SHIFTED_CLOCK, "-o", folder / "clock.so"], check=True)
        clock = {"LD_PRELOAD": str(folder / "clock.so"), "PARLEY_CLOCK_FILE": str(folder / "clock")}
        with open(folder / "log", "wb") as log:
            server = subprocess.Popen([options.parley, "serve", "--dir", folder, "--config", folder / "pool.conf"],
                                      env=os.environ | clock, stderr=log)
        while not (folder / "parley.sock").exists():
            if server.poll() is not None:
                sys.exit((folder / "log").read_text())
            time.sleep(0.1)
        worker = soak.start_worker("steady")
        try:
            samples = run(soak, 60 * options.minutes, server.pid, worker.pid)
        finally:
            for process in (*soak.passing, worker, server):
                process.terminate()
                process.wait()
    print(", ".join(f"{count:,} {kind}s" for kind, count in sorted(soak.counts.items())))
    return 0 if levels_off(samples) else 1


if __name__ == "__main__":
    sys.exit(main())
