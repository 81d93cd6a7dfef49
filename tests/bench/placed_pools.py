"""Pools whose jobs use the rules of docs/placement.md.

Each has 5,000 partitionable machines of 32 cores in racks of 25 and 8 zones, with 10,000 jobs running and 50,000 idle.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator

import make_pool
from hard_pools import Pool
from make_pool import DOMAIN, NOW

MACHINES, RUNNING, IDLE, CORES, APPS = 5000, 10_000, 50_000, 32, 200
PARTITIONABLE = 'PartitionableSlot = true\nSlotType = "Partitionable"\n'
DYNAMIC = 'DynamicSlot = true\nSlotType = "Dynamic"\nParentSlotId = 1\n'

Wish = Callable[[random.Random], str]


def cluster_sizes(r: random.Random, jobs: int) -> Iterator[int]:
    """From 1 to 400, each order of size as often as the next."""
    while jobs > 0:
        size = min(int(400 ** r.random()), jobs)
        jobs -= size
        yield size


def cluster(r: random.Random, number: int, submitter: str, wish: Wish) -> str:
    ad = make_pool.shape(r, "busy", submitter)
    return f'{ad}App = "app{r.randrange(APPS)}"\n{wish(r)}\nClusterId = {number}\nQDate = {NOW + number}\n'


def placed_pool(r: random.Random, scale: float, wish: Wish, taint: Wish = lambda r: "") -> Pool:
    config, leaves = make_pool.groups(r)
    submitters = [f"{r.choice(leaves)}.user{n}" for n in range(int(300 * scale) + 5)]
    hosts = [host for _, host in zip(range(int(MACHINES * scale)), make_pool.hosts(r, CORES, gpus=False))]
    claims: list[list[str]] = [[] for _ in hosts]
    jobs = []
    sizes = [(size, True) for size in cluster_sizes(r, int(RUNNING * scale))]
    sizes += [(size, False) for size in cluster_sizes(r, int(IDLE * scale))]
    for number, (size, running) in enumerate(sizes, start=1):
        submitter = r.choice(submitters)
        ad = cluster(r, number, submitter, wish)
        for proc in range(size):
            job = f'{ad}ProcId = {proc}\nGlobalJobId = "submit.{DOMAIN}#{number}.{proc}#{NOW + number}"\n'
            if running:
                host = r.randrange(len(hosts))
                claims[host].append(submitter)
                job = job.replace("JobStatus = 1", "JobStatus = 2")
                job += f'RemoteHost = "slot1_{len(claims[host])}@{hosts[host][0]}"\n'
            jobs.append(job)

    def machines() -> Iterator[str]:
        for n, ((name, shared, memory, _), holders) in enumerate(zip(hosts, claims)):
            shared += f'Rack = "rack{n // 25}"\nZone = "zone{n // 25 % 8}"\n{taint(r)}'
            left = (CORES - len(holders), memory - 2048 * len(holders), 4 * 10**9, 0)
            yield shared + PARTITIONABLE + make_pool.slot(r, f"slot1@{name}", 1, left)
            for part, holder in enumerate(holders, start=1):
                yield shared + DYNAMIC + make_pool.slot(r, f"slot1_{part}@{name}", 1, (1, 2048, 10**7, 0), holder)

    return Pool(config, submitters, machines(), jobs)


def selector(r: random.Random) -> str:
    """Most jobs mind their own cluster, and some the jobs of an application."""
    return r.choice(["", "", "", "; Selector = TARGET.App == MY.App"])


def hard_spread(r: random.Random) -> str:
    key = r.choice(["Zone", "Zone", "Rack", "Rack", "Machine"])
    return f'Spread = {{ [ Key = "{key}"; MaxSkew = {r.choice([1, 2, 5])}{selector(r)} ] }}'


def soft_spread(r: random.Random) -> str:
    keys = r.choice([["Zone"], ["Rack"], ["Machine", "Zone"]])
    terms = (f'[ Key = "{key}"; Hard = false; MaxSkew = {r.choice([1, 3])}{selector(r)} ]' for key in keys)
    return f"Spread = {{ {', '.join(terms)} }}"


def anti_affinity(r: random.Random) -> str:
    return f'AntiAffinity = {{ [ Key = "{r.choice(["Machine", "Machine", "Machine", "Rack"])}"{selector(r)} ] }}'


def preferred_affinity(r: random.Random) -> str:
    kind, key = r.choice(["Affinity", "Affinity", "AntiAffinity"]), r.choice(["Machine", "Rack", "Zone"])
    return f'{kind} = {{ [ Key = "{key}"; Weight = {r.randint(1, 100)}{selector(r)} ] }}'


def hopeless_wish(r: random.Random) -> str:
    """Of these, only a few jobs of each cluster can start."""
    return r.choice([
        'AntiAffinity = { [ Key = "Zone" ] }',
        'Spread = { [ Key = "Zone"; MinDomains = 9 ] }',
        'Spread = { [ Key = "Row" ] }',
        f'Affinity = {{ [ Key = "Rack"; Selector = TARGET.App == "gone{r.randrange(APPS)}" ] }}',
        f'PreferredMachines = "node{r.randrange(MACHINES):06}"\nLocalityLimit = "Machine"',
        'GangSize = 12\nAntiAffinity = { [ Key = "Zone" ] }',
    ])


def some_taints(r: random.Random) -> str:
    return 'Taints = { [ Key = "reserved"; Effect = "NoSchedule" ] }\n' * (r.random() < 0.3)


PLACED_POOLS: dict[str, Callable[[random.Random, float], Pool]] = {
    "hard-spread": lambda r, scale: placed_pool(r, scale, hard_spread),
    "soft-spread": lambda r, scale: placed_pool(r, scale, soft_spread),
    "anti-affinity": lambda r, scale: placed_pool(r, scale, anti_affinity),
    "preferred-affinity": lambda r, scale: placed_pool(r, scale, preferred_affinity),
    "unplaceable": lambda r, scale: placed_pool(r, scale, hopeless_wish, some_taints),
}
