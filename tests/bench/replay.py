#!/usr/bin/env python3
"""Time `parley simulate` on a seeded workload of a million jobs, in a pool of 10,000 cores."""

from __future__ import annotations

import argparse
import json
import math
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

START, DOMAIN = 1_790_000_000, "example.org"
CORES, CORES_A_MACHINE, MEGABYTES_A_CORE = 10_000, 40, 4096
QUOTAS = [0.30, 0.20, 0.15, 0.12, 0.10, 0.06, 0.04, 0.03]
USERS = 160
WIDTHS = [1] * 14 + [2, 2, 4, 4, 8, 16]
LOAD, SWING, SWING_SECONDS = 0.85, 0.45, 3 * 86_400
CASES = [f"{form}-{slots}" for slots in ("partitionable", "static") for form in ("ads", "swf")]
REQUIREMENTS = (
    '(TARGET.Arch == "X86_64") && (TARGET.OpSys == "LINUX") && (TARGET.Disk >= RequestDisk)'
    " && (TARGET.Memory >= RequestMemory) && (TARGET.Cpus >= RequestCpus) && (TARGET.HasFileTransfer)"
)


@dataclass
class Job:
    cluster: int
    proc: int
    user: int
    group: int
    cpus: int
    megabytes: int
    arrival: int
    seconds: int
    limit: int


def make_jobs(count: int, widths: list[int]) -> list[Job]:
    """Users submit clusters of like jobs. The load swings about its mean, so backlogs come and go."""
    r = random.Random(1)
    groups = r.choices(range(len(QUOTAS)), [math.sqrt(quota) for quota in QUOTAS], k=USERS)
    activity = [r.lognormvariate(0, 1) for _ in range(USERS)]
    jobs: list[Job] = []
    now, cluster = 0.0, 0
    while len(jobs) < count:
        cluster += 1
        user, cpus = r.choices(range(USERS), activity)[0], r.choice(widths)
        megabytes, usual = cpus * r.choice([1024, 2048, 2048, 4096]), min(r.lognormvariate(7.5, 1.1), 43_200)
        limit = 3600 * math.ceil(3 * usual / 3600)
        for proc in range(min(r.choice([1, 1, 1, 5, 10, 20, 50, 100, 200]), count - len(jobs))):
            seconds = 1 + int(usual * r.lognormvariate(0, 0.35))
            jobs.append(Job(cluster, proc, user, groups[user], cpus, megabytes, int(now), seconds, limit))
        work = sum(job.cpus * job.seconds for job in jobs[-proc - 1:])
        now += work / (CORES * (LOAD + SWING * math.sin(2 * math.pi * now / SWING_SECONDS)))
    return jobs


def write_swf(path: Path, jobs: list[Job]) -> None:
    with path.open("w") as file:
        file.write(f"; Version: 2.2\n; UnixStartTime: {START}\n")
        for number, job in enumerate(jobs, 1):
            file.write(f"{number} {job.arrival} -1 {job.seconds} {job.cpus} -1 -1 {job.cpus} {job.limit} "
                       f"{1024 * job.megabytes // job.cpus} 1 {job.user} {job.group} -1 -1 -1 -1 -1\n")


def write_history(path: Path, jobs: list[Job]) -> None:
    """As condor_history does, it lists the last to end first, so clusters are mixed."""
    with path.open("w") as file:
        for job in sorted(jobs, key=lambda job: -job.arrival - job.seconds):
            queued = START + job.arrival
            file.write(
                f'AccountingGroup = "group{job.group}.user{job.user}"\nClusterId = {job.cluster}\n'
                f'Cmd = "/home/user{job.user}/run"\nCompletionDate = {queued + job.seconds}\nExitCode = 0\n'
                f'GlobalJobId = "submit.{DOMAIN}#{job.cluster}.{job.proc}#{queued}"\n'
                f'JobCurrentStartDate = {queued}\nJobPrio = 0\nJobStatus = 4\nJobUniverse = 5\n'
                f'LastRemoteHost = "slot1@old{job.seconds % 500}"\nMaxRuntime = {job.limit}\nMyType = "Job"\n'
                f'NumJobStarts = 1\nOwner = "user{job.user}"\nProcId = {job.proc}\nQDate = {queued}\nRank = 0.0\n'
                f"RemoteWallClockTime = {job.seconds}.0\nRequestCpus = {job.cpus}\nRequestDisk = 1000000\n"
                f"RequestMemory = {job.megabytes}\nRequirements = {REQUIREMENTS}\n"
                f'User = "user{job.user}@{DOMAIN}"\n\n')


def write_machines(path: Path, partitionable: bool) -> None:
    slots, cpus = (1, CORES_A_MACHINE) if partitionable else (CORES_A_MACHINE, 1)
    with path.open("w") as file:
        for host in range(CORES // CORES_A_MACHINE):
            for slot in range(1, slots + 1):
                file.write(
                    f'MyType = "Machine"\nName = "slot{slot}@node{host}.{DOMAIN}"\nSlotID = {slot}\n'
                    f'Machine = "node{host}.{DOMAIN}"\nArch = "X86_64"\nOpSys = "LINUX"\nHasFileTransfer = true\n'
                    f"PartitionableSlot = {str(partitionable).lower()}\nCpus = {cpus}\nDisk = {cpus * 10**7}\n"
                    f'Memory = {cpus * MEGABYTES_A_CORE}\nState = "Unclaimed"\nRank = 0.0\n'
                    "Start = TARGET.JobUniverse == 5\nRequirements = START\n\n")


def build_folder(slots: str, arguments: argparse.Namespace) -> Path:
    folder: Path = arguments.pools / f"replay-{slots}-{arguments.jobs}"
    if (folder / "complete").exists():
        return folder
    print(f"writing {folder}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    knobs = [f"UID_DOMAIN = {DOMAIN}", "GROUP_ACCEPT_SURPLUS = true",
             "GROUP_NAMES = " + ", ".join(f"group{n}" for n in range(len(QUOTAS))),
             *(f"GROUP_QUOTA_DYNAMIC_group{n} = {quota}" for n, quota in enumerate(QUOTAS))]
    (folder / "pool.conf").write_text("\n".join(knobs) + "\n")
    write_machines(folder / "machines.ads", slots == "partitionable")
    jobs = make_jobs(arguments.jobs, WIDTHS if slots == "partitionable" else [1])
    write_swf(folder / "jobs.swf", jobs)
    write_history(folder / "jobs.ads", jobs)
    (folder / "complete").touch()
    return folder


def figures(case: str, arguments: argparse.Namespace) -> dict[str, str]:
    form, slots = case.split("-")
    folder = build_folder(slots, arguments)
    command = [arguments.parley, "simulate", "--json", "--config", folder / "pool.conf",
               "--machines", folder / "machines.ads", "--workload", folder / f"jobs.{form}"]
    if arguments.interval is not None:
        command += ["--interval", str(arguments.interval)]
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as usage:
        subprocess.run(["time", "-o", usage.name, "-f", "%e %U %S %M", *command], stdout=output, check=True)
        wall, user, system, kilobytes = map(float, usage.read().split())
        output.seek(0)
        result = json.load(output, object_hook=lambda fields: None if "job" in fields else fields)
    pool = result["groups"][0]
    return {"Case": case, "Started": f"{pool['started']:,}", "Cycles": f"{result['cycles']:,}",
            "Mean delay s": f"{result['delay_mean']:.0f}", "Mean wait s": f"{pool['wait_mean']:,.0f}",
            "Used while waiting": f"{result['utilisation_while_waiting'] or 0:.1%}", "Wall s": f"{wall:.1f}",
            "CPU s": f"{user + system:.1f}", "MB": f"{kilobytes / 1000:,.0f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; by default all")
    parser.add_argument("--parley", type=Path, required=True)
    parser.add_argument("--pools", type=Path, required=True, help="where the workloads are written and kept")
    parser.add_argument("--jobs", type=int, default=1_000_000)
    parser.add_argument("--interval", type=int, help="passed to `parley simulate`")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    for number, case in enumerate(arguments.cases or CASES):
        row = figures(case, arguments)
        if number == 0:
            print(f"| {' | '.join(row)} |\n|---|{'---:|' * (len(row) - 1)}")
        print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
