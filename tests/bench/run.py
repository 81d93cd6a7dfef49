#!/usr/bin/env python3
"""Time `parley negotiate` on the benchmark pools, beside condor_negotiator if it is given."""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import hard_pools
import make_pool
import placed_pools

USUAL_POOLS = ["busy", "fill", "preempt", "carve"]
REAL_POOL = "real-slots"


@dataclass
class Timing:
    matches: int
    waiting: int
    load: float
    negotiate: float
    wall: float
    cpu: float
    megabytes: float


def build_pool(name: str, scale: float, arguments: argparse.Namespace) -> Path:
    folder: Path = arguments.pools / f"{name}-{scale:g}"
    if (folder / "complete").exists():
        return folder
    print(f"writing {folder}", file=sys.stderr)
    r = random.Random(name)
    if name in USUAL_POOLS:
        make_pool.write(name, folder, scale, seed=1)
    elif name == REAL_POOL:
        hard_pools.real_slots(r, scale, arguments.real).write(folder, r)
    elif name in placed_pools.PLACED_POOLS:
        placed_pools.PLACED_POOLS[name](r, scale).write(folder, r)
    else:
        make, usual_scale = hard_pools.HARD_POOLS[name]
        make(r, scale * usual_scale).write(folder, r)
    (folder / "complete").touch()
    return folder


def time_parley(folder: Path, arguments: argparse.Namespace) -> Timing:
    command = [arguments.parley, "negotiate", "--json", "--config", folder / "pool.conf"]
    for option in ("machines", "jobs", "priorities"):
        command += [f"--{option}", folder / f"{option}.ads"]
    if arguments.threads:
        command += ["--threads", str(arguments.threads)]
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as usage:
        start = time.monotonic()
        subprocess.run(["time", "-o", usage.name, "-f", "%U %S %M", *command], stdout=output, check=True)
        wall = time.monotonic() - start
        user, system, kilobytes = map(float, usage.read().split())
        output.seek(0)
        plan = json.load(output)
    seconds = plan["seconds"]
    return Timing(len(plan["matches"]), sum(backlog["jobs"] for backlog in plan["waiting"]), seconds["load"],
                  seconds["negotiate"], wall, user + system, kilobytes / 1000)


def median_run(folder: Path, arguments: argparse.Namespace) -> Timing:
    time_parley(folder, arguments)  # fills the page cache
    runs = sorted((time_parley(folder, arguments) for _ in range(arguments.runs)), key=lambda run: run.wall)
    return runs[len(runs) // 2]


def time_peer(folder: Path, arguments: argparse.Namespace) -> dict:
    """Its result is kept for three hours, so that tuning Parley need not wait for it again."""
    kept = folder / "peer.json"
    if not kept.exists() or time.time() - kept.stat().st_mtime > 3 * 3600:
        print(f"running condor_negotiator on {folder}", file=sys.stderr)
        driver = Path(__file__).with_name("htcondor_cycle.py")
        kept.write_bytes(subprocess.check_output([sys.executable, driver, folder, "--daemons", arguments.peer]))
    return json.loads(kept.read_text())


def figures(folder: Path, arguments: argparse.Namespace) -> dict[str, str]:
    ours = median_run(folder, arguments)
    size = sum(os.path.getsize(path) for path in folder.glob("*.ads")) / 1e6
    row = {"Pool": folder.name.removesuffix("-1"), "Matches": f"{ours.matches:,}",
           "Read MB/s": f"{size / ours.load:,.0f}", "Negotiate s": f"{ours.negotiate:.3f}",
           "Wall s": f"{ours.wall:.2f}", "CPU s": f"{ours.cpu:.2f}", "MB": f"{ours.megabytes:,.0f}",
           "Jobs/s": f"{(ours.matches + ours.waiting) / ours.negotiate:,.0f}"}
    if arguments.peer:
        peer = time_peer(folder, arguments)
        seconds = peer["seconds"]
        row |= {"Peer matches": f"{len(peer['matches']):,}", "Peer s": f"{seconds['negotiate']:.1f}",
                "Negotiating ×": f"{seconds['negotiate'] / ours.negotiate:,.0f}",
                "Whole ×": f"{(seconds['load'] + seconds['negotiate']) / ours.wall:,.0f}"}
    return row


def parse_arguments() -> argparse.Namespace:
    known = [*USUAL_POOLS, *hard_pools.HARD_POOLS, REAL_POOL, *placed_pools.PLACED_POOLS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="POOL", help=f"any of {', '.join(known)}; by default all")
    parser.add_argument("--parley", type=Path, required=True)
    parser.add_argument("--pools", type=Path, required=True, help="where the pools are written and kept")
    parser.add_argument("--peer", type=Path, help="a folder with condor_collector and condor_negotiator")
    parser.add_argument("--real", type=Path, help=f"a folder with a real machines.ads and jobs.ads, for {REAL_POOL}")
    parser.add_argument("--scale", type=float, action="append", help="multiplies each pool; may be repeated")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    arguments.names = arguments.names or [name for name in known if name != REAL_POOL or arguments.real]
    if unknown := set(arguments.names) - set(known):
        parser.error(f"no such pool: {', '.join(sorted(unknown))}")
    if REAL_POOL in arguments.names and not arguments.real:
        parser.error(f"{REAL_POOL} needs --real")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    folders = [build_pool(name, scale, arguments) for name in arguments.names for scale in arguments.scale or [1]]
    if arguments.peer:
        for folder in folders:
            time_peer(folder, arguments)
    for number, folder in enumerate(folders):
        row = figures(folder, arguments)
        if number == 0:
            print(f"| {' | '.join(row)} |\n|---|{'---:|' * (len(row) - 1)}")
        print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
