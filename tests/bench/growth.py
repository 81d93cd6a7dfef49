#!/usr/bin/env python3
"""Checks that ten times the input costs about ten times as much, for each way that input can grow."""
import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

NOW = 1_800_000_000
STEEPEST = 25  # Ten times as much, with room for logarithms, caches and noise.
LEAST_SECONDS = 0.005  # A shorter time is mostly noise, and counts as this.
LEAST_MEGABYTES = 1

SNAPSHOT = f"--config config --machines machines --jobs jobs --priorities priorities --now {NOW} --threads 1 --json"
NEGOTIATE = f"negotiate {SNAPSHOT}"
CHECK = "config check --config config --json"
SUBMIT = "submit --dry-run submit"
SIMULATE = "simulate --config config --machines machines --workload workload --bookings bookings --json"

Files = dict[str, str]


@dataclass
class Growth:
    name: str
    size: int  # the smaller of the two
    command: str
    files: Callable[[int], Files]
    is_product: bool = False  # Two things grow whose counts multiply, so it is shown but not judged.


def repeat(count: int, pattern: str, separator: str = "") -> str:
    return separator.join(pattern.replace("@", str(number)) for number in range(1, count + 1))


def slot(more: str = "") -> str:
    return ('Name = "slot1@host"\nMachine = "host"\nState = "Unclaimed"\nPartitionableSlot = true\n'
            f"Cpus = 64\nMemory = 65536\nDisk = 1000000\nRequirements = true\n{more}\n")


def job(more: str = "") -> str:
    return f'ClusterId = @\nProcId = 0\nOwner = "ana"\nRequestCpus = 1\nRequirements = true\n{more}\n'


def one_job(more: str) -> Files:
    return {"jobs": job().replace("@", "1").rstrip() + f"\n{more}\n"}


def trace(count: int) -> str:
    return repeat(count, "@ @0 -1 5 1 -1 -1 1 -1 -1 1 1 1 -1 -1 -1 -1 -1\n")


def groups(count: int, depth: int = 1) -> Files:
    names = [f"g{top}" + ".s" * level for top in range(count // depth) for level in range(depth)]
    quotas = "".join(f"GROUP_QUOTA_{name} = 1\n" for name in names)
    return {"config": f"GROUP_NAMES = {', '.join(names)}\n{quotas}"}


def bookings(count: int, stages: int = 1) -> Files:
    def booking(number: int) -> dict[str, object]:
        start = 600 + number * 600
        return {"id": f"b{number}", "group": "g", "user": "ana", "made": 0, "arrival": start,
                "deadline": start + 600, "stages": [{"cpus": 0.5, "duration": 60}] * stages}
    return {"config": "GROUP_NAMES = g\nGROUP_QUOTA_g = 64\nGROUP_RESERVABLE_g = true\n",
            "bookings": json.dumps([booking(number) for number in range(count)])}


def submit(text: str, items: str = "") -> Files:
    return {"submit": f"executable = /bin/true\n{text}\n", "items": items}


GROWTHS = [
    Growth("ads: long form", 20_000, NEGOTIATE, lambda n: {"jobs": repeat(n, job())}),
    Growth("ads: bracketed, on one line", 20_000, NEGOTIATE, lambda n: {
        "jobs": repeat(n, '[ClusterId = @; ProcId = 0; Owner = "ana"; Requirements = true]')}),
    Growth("ads: JSON", 20_000, NEGOTIATE, lambda n: {
        "jobs": repeat(n, '{"ClusterId": @, "ProcId": 0, "Owner": "ana", "Requirements": true}\n')}),
    Growth("ads: each with a name of its own", 10_000, NEGOTIATE, lambda n: {"jobs": repeat(n, job("A@ = 1\n"))}),
    Growth("ads: each with an expression of its own", 2_000, NEGOTIATE, lambda n: {
        "jobs": repeat(n, job("Rank = A@ + 1\n"))}),
    Growth("ads: each left out with a warning", 20_000, NEGOTIATE, lambda n: {"jobs": repeat(n, "A = @\n\n")}),
    Growth("ads: one job repeated", 5_000, NEGOTIATE, lambda n: {
        "jobs": repeat(n, job("A = @\n").replace("@", "1", 1))}),
    Growth("one job: attributes", 20_000, NEGOTIATE, lambda n: one_job(repeat(n, "A@ = @\n"))),
    Growth("one job: requests", 5_000, NEGOTIATE, lambda n: one_job(repeat(n, "RequestA@ = 0\n"))),
    Growth("one slot: attributes", 20_000, NEGOTIATE, lambda n: {"machines": slot(repeat(n, "A@ = @\n"))}),
    Growth("one slot: resources", 5_000, NEGOTIATE, lambda n: {
        "machines": slot(f'MachineResources = "Cpus {repeat(n, "R@ ")}"\n{repeat(n, "R@ = 1", chr(10))}')}),
    Growth("one string", 6_000_000, NEGOTIATE, lambda n: one_job(f'A = "{"x" * n}"')),
    Growth("one list", 40_000, NEGOTIATE, lambda n: one_job(f'A = {{{repeat(n, "@", ",")}}}')),
    Growth("one expression: clauses", 2_000, NEGOTIATE, lambda n: one_job(
        f'Requirements = {repeat(n, "TARGET.A@ =!= 0", " && ")}')),
    Growth("one expression: alternatives", 2_000, NEGOTIATE, lambda n: one_job(
        f'Requirements = {repeat(n, "TARGET.Cpus == -@", " || ")}')),
    Growth("one job: concurrency limits", 10_000, NEGOTIATE, lambda n: one_job(
        f'ConcurrencyLimits = "{repeat(n, "l@", ",")}"')),
    Growth("priorities: an ad each", 10_000, NEGOTIATE, lambda n: {
        "priorities": repeat(n, 'Name = "u@\0x"\nPriority = 600\n\n').replace("\0", "@")}),
    Growth("priorities: in one ad", 10_000, NEGOTIATE, lambda n: {
        "priorities": repeat(n, 'Name@ = "u@\0x"\nPriority@ = 600\n').replace("\0", "@")}),
    Growth("configuration: macros", 20_000, NEGOTIATE, lambda n: {"config": repeat(n, "M@ = @\n")}),
    Growth("configuration: additions to one list", 20_000, NEGOTIATE, lambda n: {
        "config": repeat(n, "M = $(M) item@\n")}),
    Growth("configuration: one continued line", 60_000, NEGOTIATE, lambda n: {
        "config": "M = " + repeat(n, "item@ \\\n") + "end\n"}),
    Growth("configuration: references in one value", 50_000, NEGOTIATE, lambda n: {
        "config": "E = \nGROUP_NAMES = g" + "$(E)" * n + "\n"}),
    Growth("configuration: concurrency limits", 10_000, NEGOTIATE, lambda n: {"config": repeat(n, "L@_LIMIT = 1\n")}),
    Growth("configuration: groups", 5_000, NEGOTIATE, groups),
    Growth("configuration: groups 50 deep", 2_500, NEGOTIATE, lambda n: groups(n, 50)),
    Growth("configuration: reservable groups", 1_000, NEGOTIATE, lambda n: {
        "config": groups(n)["config"] + repeat(n - 1, "GROUP_RESERVABLE_g@ = true\n")}),
    Growth("configuration: quotas of no group", 5_000, NEGOTIATE, lambda n: {
        "config": groups(n)["config"] + repeat(n, "GROUP_QUOTA_h@ = 1\n")}),
    Growth("check: macros", 10_000, CHECK, lambda n: {"config": repeat(n, "M@ = @\n")}),
    Growth("check: knobs set twice", 5_000, CHECK, lambda n: {"config": repeat(n, "L@_LIMIT = 1\nL@_LIMIT = 2\n")}),
    Growth("check: groups", 2_000, CHECK, groups),
    Growth("check: groups with no quota", 2_000, CHECK, lambda n: {"config": f'GROUP_NAMES = {repeat(n, "g@ ")}'}),
    Growth("check: groups with no parent", 2_000, CHECK, lambda n: {"config": f'GROUP_NAMES = {repeat(n, "g@.s ")}'}),
    Growth("submit: jobs", 5_000, SUBMIT, lambda n: submit(f"arguments = $(Process)\nqueue {n}")),
    Growth("submit: queue statements", 2_000, SUBMIT, lambda n: submit(repeat(n, "arguments = @\nqueue\n"))),
    Growth("submit: queue statements, a macro each", 1_500, SUBMIT, lambda n: submit(
        repeat(n, "m@ = @\narguments = $(m@)\nqueue\n"))),
    Growth("submit: items in a list", 5_000, SUBMIT, lambda n: submit(
        f'arguments = $(Item)\nqueue in ({repeat(n, "@ ")})')),
    Growth("submit: items in a file", 5_000, SUBMIT, lambda n: submit(
        "arguments = $(a) $(b)\nqueue a, b from items", repeat(n, "@, x\n"))),
    Growth("submit: attributes", 1_900, SUBMIT, lambda n: submit(repeat(n, "+A@ = @\n") + "queue")),
    Growth("submit: requests", 1_900, SUBMIT, lambda n: submit(repeat(n, "request_r@ = 1\n") + "queue")),
    Growth("submit: unknown commands", 1_900, SUBMIT, lambda n: submit(repeat(n, "unknown_@ = 1\n") + "queue")),
    Growth("submit: arguments", 50_000, SUBMIT, lambda n: submit(f'arguments = "{repeat(n, "a@ ")}"\nqueue')),
    Growth("submit: environment", 20_000, SUBMIT, lambda n: submit(f'environment = "{repeat(n, "V@=1 ")}"\nqueue')),
    Growth("trace: SWF", 5_000, SIMULATE, lambda n: {"workload": trace(n)}),
    Growth("trace: SWF, a user each", 1_000, SIMULATE, lambda n: {
        "workload": repeat(n, "@ @0 -1 5 1 -1 -1 1 -1 -1 1 @ 1 -1 -1 -1 -1 -1\n")}, is_product=True),
    Growth("trace: history", 5_000, SIMULATE, lambda n: {
        "workload": repeat(n, job("QDate = @0\nRemoteWallClockTime = 5\n"))}),
    Growth("bookings", 2_000, SIMULATE, bookings),
    Growth("bookings: stages", 10, SIMULATE, lambda n: bookings(20, n)),
]


def cost(parley: Path, growth: Growth, size: int, runs: int) -> tuple[float, float]:
    """The least CPU seconds, and the peak in MB, of a few runs. Infinite if the command fails."""
    usual = {"config": "", "machines": slot(), "jobs": repeat(1, job()), "priorities": "", "workload": trace(1),
             "bookings": "[]"}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (usual | growth.files(size)).items():
            Path(folder, name).write_text(text)
        seconds = []
        for _ in range(runs):
            # A child of this script would count the script's memory as its own.
            timed = ["time", "--format=%M", "--output=peak", str(parley), *growth.command.split()]
            with open(Path(folder, "messages"), "w") as messages:
                process = subprocess.Popen(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=messages)
            _, status, usage = os.wait4(process.pid, 0)
            message = Path(folder, "messages").read_text()
            if status != 0 and "the check found errors" not in message:
                print(f"{growth.name}, at {size:,}: {message}", file=sys.stderr)
                return math.inf, math.inf
            seconds.append(usage.ru_utime + usage.ru_stime)
        return min(seconds), int(Path(folder, "peak").read_text().split()[-1]) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parley", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("only", nargs="?", default="", help="run only the inputs whose names hold this")
    options = parser.parse_args()

    print("| Input | Count | CPU (s) | Ratio | Peak (MB) | Ratio |\n|---|---:|---:|---:|---:|---:|")
    steep = []
    for growth in (one for one in GROWTHS if options.only in one.name):
        idle, small, large = (cost(options.parley.resolve(), growth, size, options.runs)
                              for size in (1, growth.size, 10 * growth.size))
        time_ratio = (large[0] - idle[0]) / max(small[0] - idle[0], LEAST_SECONDS)
        memory_ratio = (large[1] - idle[1]) / max(small[1] - idle[1], LEAST_MEGABYTES)
        print(f"| {growth.name} | {10 * growth.size:,} | {large[0]:.2f} | {time_ratio:.1f} "
              f"| {large[1]:.0f} | {memory_ratio:.1f} |", flush=True)
        if not growth.is_product and not (time_ratio <= STEEPEST and memory_ratio <= STEEPEST):
            steep.append(growth.name)
    if steep:
        print(f"\nOver {STEEPEST} times as dear: {'; '.join(steep)}")
    return 1 if steep else 0


if __name__ == "__main__":
    sys.exit(main())
