#!/usr/bin/env python3
"""Replays a month in which every group always has jobs of 1 to 32 cores waiting.

It prints how far each group ends from its share, and the pool's utilisation, with holds on and off.
"""

import argparse
import json
import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

DAY = 86400
MONTH = 30 * DAY
CORES_A_MACHINE = 32
SHARES = (0.4, 0.3, 0.2, 0.1)
ANY_WIDTH = tuple(range(1, 33))
POWERS = (1, 2, 4, 8, 16, 32)
# The widths that each group's jobs are drawn from.
MIXES = {
    "alike": (ANY_WIDTH,) * 4,
    "powers": (POWERS,) * 4,
    "apart": ((1,), (2, 4), (8, 16), (32,)),
    "wide-first": ((16, 32), (8,), (1, 2, 4), (1,)),
}
SHORTEST, LONGEST = 3600, 24 * 3600
# How many days of its share a group has queued at the start, and how much of it a day it adds. A
# shallow queue runs out of narrow jobs to fill the gaps with.
QUEUES = {"deep": (40, 1.0), "shallow": (2, 1.3)}


@dataclass(frozen=True)
class Job:
    arrival: int
    seconds: int
    cores: int
    group: int


def make_jobs(mix: str, queue: str, cores: int, seed: int) -> list[Job]:
    dice = random.Random(seed)
    days, load = QUEUES[queue]
    jobs = []
    for group, (share, widths) in enumerate(zip(SHARES, MIXES[mix]), 1):
        time = float(-days * DAY)
        while time < MONTH:
            job = Job(max(0, int(time)), dice.randint(SHORTEST, LONGEST), dice.choice(widths), group)
            jobs.append(job)
            time += job.cores * job.seconds / (load * share * cores)
    return sorted(jobs, key=lambda job: job.arrival)


def write_pool(folder: Path, machines: int, jobs: list[Job], declared: bool, held: float) -> None:
    (folder / "machines.ads").write_text("".join(
        f'Name = "slot1@n{n}"\nMachine = "n{n}"\nSlotID = 1\nPartitionableSlot = true\n'
        f"Cpus = {CORES_A_MACHINE}\nMemory = 131072\nRequirements = true\n\n"
        for n in range(machines)))
    (folder / "jobs.swf").write_text("".join(
        f"{n} {job.arrival} -1 {job.seconds} {job.cores} -1 -1 {job.cores} "
        f"{job.seconds if declared else -1} -1 1 {job.group} {job.group} -1 -1 -1 -1 -1\n"
        for n, job in enumerate(jobs, 1)))
    groups = [f"group{n}" for n in range(1, len(SHARES) + 1)]
    (folder / "pool.conf").write_text(
        f"GROUP_NAMES = {', '.join(groups)}\nGROUP_ACCEPT_SURPLUS = true\n"
        f"NEGOTIATOR_MAX_HELD_FRACTION = {held}\nNEGOTIATOR_INTERVAL = 3600\n"
        + "".join(f"GROUP_QUOTA_DYNAMIC_{g} = {share}\n" for g, share in zip(groups, SHARES)))


def delivered(parley: str, folder: Path, jobs: list[Job], cores: int) -> list[float]:
    """Each group's part of what the pool could have done in the month."""
    result = subprocess.run(
        [parley, "simulate", "--config", folder / "pool.conf", "--machines",
         folder / "machines.ads", "--workload", folder / "jobs.swf", "--interval", "0", "--json"],
        check=True, capture_output=True)
    parts = [0.0] * len(SHARES)
    for run in json.loads(result.stdout)["jobs"]:
        job = jobs[int(run["job"].split(".")[0]) - 1]
        if run["start"] is not None and run["start"] < MONTH:
            parts[job.group - 1] += job.cores * (min(run["end"], MONTH) - run["start"])
    return [part / (cores * MONTH) for part in parts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parley", required=True)
    parser.add_argument("--machines", type=int, default=20)
    parser.add_argument("--mixes", nargs="+", choices=MIXES, default=list(MIXES))
    parser.add_argument("--queue", choices=QUEUES, default="deep")
    parser.add_argument("--held", type=float, nargs="+", default=[0.05, 0])
    parser.add_argument("--declared", action="store_true", help="jobs declare their run times")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    cores = options.machines * CORES_A_MACHINE

    print("mix         held  utilisation  points from each share")
    for mix in options.mixes:
        jobs = make_jobs(mix, options.queue, cores, options.seed)
        for held in options.held:
            with tempfile.TemporaryDirectory() as folder:
                write_pool(Path(folder), options.machines, jobs, options.declared, held)
                parts = delivered(options.parley, Path(folder), jobs, cores)
            gaps = "  ".join(f"{100 * (part - share):+5.1f}" for part, share in zip(parts, SHARES))
            print(f"{mix:11} {held:4}  {sum(parts):11.1%}  {gaps}", flush=True)


if __name__ == "__main__":
    main()
