#!/usr/bin/env python3
"""Time a whole cycle of Parley and of condor_negotiator against the same collector and schedds.

The daemons run unmodified on loopback, and require authentication and encryption of both
negotiators. The jobs come from condor_submit. The slots are advertised ads, whose address is a
socket of this script that never answers, so a match stays with its schedd and starts nothing.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import htcondor_cycle
import make_pool
from htcondor_cycle import Ad, pack, read_ads, text, wait_for

NOBODY = 65534
PLATFORM = '"$CondorPlatform: X86_64-Debian_12 $"'
SCHEDDS = ["one", "two"]
SUBMIT_COMMANDS = {"Requirements": "requirements", "Rank": "rank", "JobPrio": "priority", "DiskUsage": "request_disk",
                   "RequestCpus": "request_cpus", "RequestMemory": "request_memory", "RequestGPUs": "request_gpus"}
CUSTOM_ATTRIBUTES = ["AccountingGroup", "AcctGroup", "AcctGroupUser", "DESIRED_Sites", "MaxRuntime", "ProjectName"]
CONFIGURATION = """
LOG = $(LOCAL_DIR)
SPOOL = $(LOCAL_DIR)
LOCK = $(LOCAL_DIR)
RUN = $(LOCAL_DIR)
NETWORK_INTERFACE = 127.0.0.1
BIND_ALL_INTERFACES = false
ENABLE_IPV6 = false
USE_SHARED_PORT = false
USE_PROCD = false
NO_DNS = true
DEFAULT_DOMAIN_NAME = localhost
CONDOR_DEVELOPERS = NONE
CONDOR_DEVELOPERS_COLLECTOR = NONE
TRUST_DOMAIN = $(UID_DOMAIN)
SEC_TOKEN_POOL_SIGNING_KEY_FILE = $(LOCAL_DIR)/key
SEC_USE_FAMILY_SESSION = false
SEC_DEFAULT_AUTHENTICATION = REQUIRED
SEC_DEFAULT_ENCRYPTION = REQUIRED
SEC_DEFAULT_AUTHENTICATION_METHODS = FS, IDTOKENS
SEC_ADVERTISE_STARTD_NEGOTIATION = OPTIONAL
SEC_ADVERTISE_STARTD_AUTHENTICATION = OPTIONAL
SEC_ADVERTISE_STARTD_ENCRYPTION = OPTIONAL
SEC_ADVERTISE_STARTD_INTEGRITY = OPTIONAL
ALLOW_ADVERTISE_STARTD = */127.0.0.1
ALLOW_READ = *@$(UID_DOMAIN)
ALLOW_WRITE = $(ALLOW_READ)
ALLOW_DAEMON = $(ALLOW_READ)
ALLOW_NEGOTIATOR = $(ALLOW_READ)
CLASSAD_LIFETIME = 100000
MAX_DEFAULT_LOG = 0
MAX_JOBS_RUNNING = 1000000
MAX_JOBS_PER_OWNER = 10000000
MAX_JOBS_PER_SUBMISSION = 10000000
MAX_PENDING_STARTD_CONTACTS = 1
SCHEDD_INTERVAL = 100000
SCHEDD_RESTART_REPORT =
SEC_DEFAULT_AUTHENTICATION_TIMEOUT = 100000
SEC_TCP_SESSION_TIMEOUT = 100000
STARTD_CONTACT_TIMEOUT = 100000
QUERY_TIMEOUT = 600
NEGOTIATOR_TIMEOUT = 600
NEGOTIATOR_SCHEDD_PATIENCE = 600
NEGOTIATOR_INTERVAL = 100000
NEGOTIATOR_CYCLE_DELAY = 100000
NEGOTIATOR_UPDATE_AFTER_CYCLE = true
NEGOTIATOR_ADVERTISE_ACCOUNTING = false
NEGOTIATOR_MAX_TIME_PER_CYCLE = 100000
NEGOTIATOR_MAX_TIME_PER_SUBMITTER = 100000
NEGOTIATOR_MAX_TIME_PER_SCHEDD = 100000
NEGOTIATOR_MAX_TIME_PER_PIESPIN = 100000
"""


@dataclass
class Cycle:
    matches: int
    wall: float
    cpu: float
    megabytes: float
    steps: str = ""


def submit_text(clusters: list[tuple[Ad, int]]) -> Iterator[str]:
    yield "transfer_executable = false\n"
    for number, (job, count) in enumerate(clusters):
        yield f"executable = /bin/{'true' if number % 2 else 'false'}\n"  # A change begins a new cluster.
        yield from (f"{command} = {job.get(name, '')}\n" for name, command in SUBMIT_COMMANDS.items())
        yield from (f"+{name} = {job.get(name, 'undefined')}\n" for name in CUSTOM_ATTRIBUTES)
        yield f"queue {count}\n"


class Pool:
    def __init__(self, snapshot: Path, arguments: argparse.Namespace, stack: ExitStack) -> None:
        self.snapshot, self.arguments, self.jobs = snapshot, arguments, 0
        self.home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="seat-")))
        self.startd = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.daemons: dict[str, subprocess.Popen] = {}
        stack.callback(lambda: [self.stop(name) for name in list(self.daemons)])

        (self.home / "config").write_text(
            f"{(snapshot / 'pool.conf').read_text()}\nLOCAL_DIR = {self.home}\nRELEASE_DIR = {arguments.tools}\n"
            f"SBIN = {arguments.daemons}\nCOLLECTOR_HOST = 127.0.0.1:{self.port}\n{CONFIGURATION}")
        (self.home / "key").write_text(secrets.token_hex(32))
        (self.home / "key").chmod(0o600)
        for name in SCHEDDS:
            (self.home / name).mkdir()
        htcondor_cycle.seed_accountant(snapshot, self.home)
        if os.getuid() == 0:
            for path in (self.home, *self.home.iterdir()):
                shutil.chown(path, NOBODY, NOBODY)
        (self.home / "token").write_text(self.run("condor_token_create", "-identity", f"parley@{make_pool.DOMAIN}"))

    def spawn(self, command: list, knobs: dict[str, object], output: int | None = None) -> subprocess.Popen:
        environment = {"CONDOR_CONFIG": str(self.home / "config"), "HOME": str(self.home)}
        environment |= {f"_CONDOR_{knob}": str(value) for knob, value in knobs.items()}
        user = NOBODY if os.getuid() == 0 else None
        return subprocess.Popen(command, env=environment, cwd=self.home, user=user, group=user, text=True,
                                stdout=output, stderr=output)

    def run(self, tool: str, *words: object) -> str:
        process = self.spawn([self.arguments.tools / "bin" / tool, *map(str, words)], {}, subprocess.PIPE)
        out, err = process.communicate()
        if process.returncode != 0:
            raise OSError(f"{tool} failed: {err}")
        return out

    def start(self, name: str, program: str, *options: str, **knobs: object) -> None:
        self.daemons[name] = self.spawn([self.arguments.daemons / program, "-f", *options], knobs)

    def stop(self, name: str) -> None:
        if process := self.daemons.pop(name, None):
            process.kill()
            process.wait()

    def restart_schedds(self) -> None:
        """They forget their matches."""
        for name in SCHEDDS:
            self.stop(name)
            (self.home / name / "log").unlink(missing_ok=True)
            self.start(name, "condor_schedd", SCHEDD_NAME=f"{name}@", SPOOL=self.home / name,
                       SCHEDD_LOG=self.home / name / "log", SCHEDD_ADDRESS_FILE=self.home / name / "address")

    def submit(self) -> None:
        wait_for(lambda: len(self.run("condor_status", "-schedd", "-af", "Name").split()) == len(SCHEDDS), 120)
        runs = groupby(read_ads(self.snapshot / "jobs.ads"), lambda job: job["ClusterId"])
        clusters = [(jobs[0], len(jobs)) for jobs in (list(run) for _, run in runs)]
        self.jobs = sum(count for _, count in clusters)
        for number, name in enumerate(SCHEDDS):
            (self.home / "jobs.sub").write_text("".join(submit_text(clusters[number::len(SCHEDDS)])))
            self.run("condor_submit", "-name", f"{name}@", "jobs.sub")

    def advertise(self) -> None:
        address = f"<127.0.0.1:{self.startd.getsockname()[1]}>"
        session = '[Encryption=\\"YES\\";Integrity=\\"YES\\";CryptoMethods=\\"AES\\";]'
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            for number, slot in enumerate(read_ads(self.snapshot / "machines.ads")):
                slot = {name: value for name, value in slot.items() if not name.startswith("Consumption")}
                slot |= {"MyAddress": f'"{address}"', "StartdIpAddr": f'"{address}"',
                         "CondorVersion": htcondor_cycle.VERSION, "CondorPlatform": PLATFORM}
                private = {name: slot[name] for name in ("MyType", "Name", "MyAddress")}
                private["ClaimId"] = f'"{address}#1#{number}#{session}{secrets.token_hex(32)}"'
                connection.sendall(pack(htcondor_cycle.UPDATE_STARTD_AD, slot, private))
        wait_for(lambda: self.run("condor_status", "-af", "Name", "-constraint",
                                  f'Name == "{text(slot, "Name")}"'), 600)

    def parley(self, *options: object) -> tuple[dict, Cycle]:
        usage = self.home / "usage"
        command = ["time", "-o", usage, "-f", "%e %U %S %M", self.arguments.parley, "negotiate", "--json",
                   "--pool", f"127.0.0.1:{self.port}", "--token", self.home / "token", "--config", self.home / "config",
                   "--priorities", self.snapshot / "priorities.ads", *options]
        process = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        if process.returncode != 0:
            raise RuntimeError(process.stderr)
        plan = json.loads(process.stdout)
        wall, user, system, kilobytes = map(float, usage.read_text().split())
        steps = ", ".join(f"{step} {seconds:.2f}" for step, seconds in plan["seconds"].items())
        return plan, Cycle(len(plan["matches"]), wall, user + system, kilobytes / 1000, steps)

    def jobs_on_offer(self) -> int:
        try:
            return sum(schedd["jobs"] for schedd in self.parley("--dry-run")[0]["schedds"])
        except RuntimeError as error:
            if "no schedd gave" not in str(error):
                raise
            return 0

    def make_ready(self) -> None:
        """Fresh schedds that have sorted their jobs into autoclusters, as they have in a running pool."""
        self.restart_schedds()
        deadline = time.monotonic() + 600
        while self.jobs_on_offer() < self.jobs:
            if time.monotonic() > deadline:
                raise TimeoutError("the schedds do not offer all jobs")
            time.sleep(3)

    def cpu_seconds(self, *names: str) -> float:
        """With that of their ended children, since the collector forks for a query."""
        stats = (Path(f"/proc/{self.daemons[name].pid}/stat").read_text() for name in names)
        return sum(int(ticks) for stat in stats for ticks in stat.split()[13:17]) / os.sysconf("SC_CLK_TCK")

    def matches_taken(self) -> int:
        """By the schedds' own word."""
        logs = "".join((self.home / name / "log").read_text() for name in SCHEDDS)
        return sum(map(int, re.findall(r"Finished negotiating for .*: (\d+) matched", logs)))

    def row(self, name: str, negotiate: Callable[[], Cycle]) -> str:
        self.make_ready()
        load, before = os.getloadavg()[0], self.cpu_seconds("collector", *SCHEDDS)
        cycle = negotiate()
        taken, daemons = self.matches_taken(), self.cpu_seconds("collector", *SCHEDDS) - before
        return (f"| {name} | {cycle.matches:,} | {taken:,} | {cycle.wall:.1f} | {cycle.cpu:.1f} | {daemons:.1f} | "
                f"{cycle.megabytes:,.0f} | {load:.1f} | {cycle.steps} |")

    def peer(self) -> Cycle:
        self.start("negotiator", "condor_negotiator")
        names = [f"LastNegotiationCycle{name}0" for name in ("Matches", "Duration")]
        while not (figures := re.findall(r"[\d.]+", self.run("condor_status", "-negotiator", "-af", *names))):
            if self.daemons["negotiator"].poll() is not None:
                raise RuntimeError((self.home / "NegotiatorLog").read_text()[-2000:])
            time.sleep(5)
        status = Path(f"/proc/{self.daemons['negotiator'].pid}/status").read_text()
        kilobytes, cpu = re.findall(r"VmHWM:\s*(\d+)", status)[0], self.cpu_seconds("negotiator")
        self.stop("negotiator")
        return Cycle(int(figures[0]), float(figures[1]), cpu, int(kilobytes) / 1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="fill", choices=["fill", "carve", "preempt"], metavar="POOL",
                        help="fill, the default; carve, without its consumption policy; or preempt")
    parser.add_argument("--parley", type=Path, required=True)
    parser.add_argument("--pools", type=Path, required=True, help="where the pools are written and kept")
    parser.add_argument("--daemons", type=Path, required=True, help="the folder of condor_collector and the rest")
    parser.add_argument("--tools", type=Path, required=True, help="the prefix whose bin/ has condor_submit")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=3, help="of Parley")
    parser.add_argument("--no-peer", action="store_true", help="time Parley alone")
    arguments = parser.parse_args()

    snapshot = arguments.pools / f"{arguments.name}-{arguments.scale:g}"
    if not (snapshot / "complete").exists():
        make_pool.write(arguments.name, snapshot, arguments.scale, seed=1)
        (snapshot / "complete").touch()
    with ExitStack() as stack:
        print("filling the pool", file=sys.stderr)
        pool = Pool(snapshot, arguments, stack)
        pool.start("collector", "condor_collector", "-p", str(pool.port))
        wait_for(lambda: pool.run("condor_status", "-af", "Name") == "", 60)
        pool.restart_schedds()
        pool.submit()
        pool.advertise()

        print("| Negotiator | Matches | Taken | Wall s | CPU s | Daemons' CPU s | MB | Load before | Steps, s |")
        print("|---|---:|---:|---:|---:|---:|---:|---:|---|")
        for run in range(arguments.runs):
            print(pool.row("Parley", lambda: pool.parley("--db", pool.home / f"{run}.db")[1]), flush=True)
        if not arguments.no_peer:
            print(pool.row("`condor_negotiator`", pool.peer))


if __name__ == "__main__":
    main()
