"""Pools built to defeat a negotiator that relies on jobs or machines being alike.

Each takes a seeded generator and a scale, and most rewrite one of make_pool's pools.
"""

from __future__ import annotations

import itertools
import random
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import make_pool
from make_pool import DOMAIN, SITES


@dataclass
class Pool:
    config: list[str]
    submitters: list[str]
    machines: Iterable[str]
    jobs: Iterable[str]

    def write(self, folder: Path, r: random.Random) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        settings = [f"UID_DOMAIN = {DOMAIN}", "NEGOTIATOR_CONSIDER_PREEMPTION = false", *self.config, ""]
        (folder / "pool.conf").write_text("\n".join(settings))
        priorities = (f'Name = "{name}@{DOMAIN}"\nPriorityFactor = 1000.0\nPriority = {r.uniform(500, 2e5):.1f}\n'
                      for name in self.submitters)
        for name, ads in (("priorities", priorities), ("machines", self.machines), ("jobs", self.jobs)):
            with (folder / f"{name}.ads").open("w") as out:
                out.writelines(ad + "\n" for ad in ads)


def get(ad: str, name: str) -> str:
    found = re.search(rf"(?mi)^{name} = (.*)$", ad)
    return found[1] if found else ""


def put(ad: str, **values: object) -> str:
    for name, value in values.items():
        line = f"{name} = {value}"
        ad, replaced = re.subn(rf"(?mi)^{name} = .*$", line.replace("\\", r"\\"), ad)
        ad += "" if replaced else line + "\n"
    return ad


def plain(r: random.Random, kind: str, scale: float) -> Pool:
    config, leaves = make_pool.groups(r)
    submitters = [f"{r.choice(leaves)}.user{n}" for n in range(int(300 * scale) + 5)]
    return Pool(config, submitters, make_pool.machines(r, kind, scale, submitters),
                make_pool.jobs(r, kind, scale, submitters))


def own_requests(r: random.Random, scale: float) -> Pool:
    """Every job has its own RequestDisk and RequestMemory."""
    pool = plain(r, "fill", scale)
    pool.jobs = (put(ad, RequestDisk=10**5 + 97 * n, RequestMemory=r.randrange(500, 4500))
                 for n, ad in enumerate(pool.jobs))
    return pool


def unique_attribute(r: random.Random, scale: float) -> Pool:
    """START reads an attribute that is unique to each job."""
    pool = plain(r, "fill", scale)
    clause = "(TARGET.Ticket % 7 != SlotID % 7) && (TARGET.GlobalJobId =!= LastFailedJob)"
    pool.machines = (put(ad, Start=f"{clause} && {get(ad, 'Start')}") for ad in pool.machines)
    pool.jobs = (put(ad, Ticket=1_000_003 + 13 * n) for n, ad in enumerate(pool.jobs))
    return pool


def own_start(r: random.Random, scale: float) -> Pool:
    """Every machine has its own START text."""
    pool = plain(r, "fill", scale)

    def start(n: int, ad: str) -> str:
        banned = r.choice(pool.submitters).rpartition(".")[2]
        return (f'(TARGET.RequestDisk <= {15_000_000 + 211 * n}) && (TARGET.Owner != "{banned}" || '
                f"TARGET.MaxRuntime < {3600 + n}) && {get(ad, 'Start')}")

    pool.machines = (put(ad, Start=start(n, ad)) for n, ad in enumerate(pool.machines))
    return pool


def long_lists(r: random.Random, scale: float) -> Pool:
    """Requirements are made of regexp and stringListMember over long lists."""
    pool = plain(r, "fill", scale)
    hosts = [f"node{n:06}" for n in range(max(int(625 * scale), 200))]

    def jobs(ads: Iterable[str]) -> Iterator[str]:
        for _, cluster in itertools.groupby(ads, lambda ad: get(ad, "ClusterId")):
            liked = ",".join(f"{host}.{DOMAIN}" for host in r.sample(hosts, 150))
            wants = (f'stringListMember(TARGET.Machine,"{liked}")'
                     f' && !regexp("@({"|".join(r.sample(hosts, 60))})[.]",TARGET.Name)'
                     f' && regexp("^({"|".join(r.sample(SITES, 30))})$",TARGET.Site)')
            yield from (put(ad, Requirements=f"{wants} && {get(ad, 'Requirements')}") for ad in cluster)

    pool.jobs = jobs(pool.jobs)
    return pool


def own_rank(r: random.Random, scale: float) -> Pool:
    """Each submitter has their own Rank, which reads what carving changes and decides the match."""
    pool = plain(r, "carve", scale)
    ranks = {name: f"{r.randint(-999, 999)} * TARGET.Cpus + {r.uniform(-1, 1):.4f} * TARGET.Memory"
                   f" + TARGET.Disk / {r.randint(10**6, 10**7)}" for name in pool.submitters}
    pool.config.append("NEGOTIATOR_PRE_JOB_RANK = 0")
    pool.jobs = (put(ad, Rank=ranks[get(ad, "AccountingGroup").strip('"')]) for ad in pool.jobs)
    return pool


def deep_groups(r: random.Random, scale: float) -> Pool:
    """5,000 submitters in 1,000 groups, six levels deep, whatever the scale."""
    children: dict[str, list[str]] = {"": []}
    parents = [""]
    for count in (4, 12, 36, 108, 280, 560):
        level = []
        for n in range(count):
            parent = parents[n % len(parents)]
            level.append(f"{parent}.g{n}".lstrip("."))
            children.setdefault(parent, []).append(level[-1])
        parents = level
    config = ["GROUP_NAMES = " + ", ".join(itertools.chain(*children.values())), "GROUP_ACCEPT_SURPLUS = true"]
    for siblings in children.values():
        weights = [r.randint(1, 9) for _ in siblings]
        config += (f"GROUP_QUOTA_DYNAMIC_{name} = {int(1000 * weight / sum(weights)) / 1000}"
                   for name, weight in zip(siblings, weights))
    submitters = [f"{r.choice(parents)}.user{n}" for n in range(5000)]

    def jobs() -> Iterator[str]:
        for cluster, submitter in enumerate(submitters, start=1):
            shape = make_pool.shape(r, "fill", submitter)
            yield from (f"{shape}ClusterId = {cluster}\nProcId = {n}\n" for n in range(int(20 * scale) + 1))

    return Pool(config, submitters, make_pool.machines(r, "fill", scale, submitters), jobs())


def ads_in(path: Path) -> list[str]:
    return [ad.strip() + "\n" for ad in path.read_text().split("\n\n") if ad.strip()]


def real_slots(r: random.Random, scale: float, dump: Path) -> Pool:
    """The slots and jobs of a real dump, multiplied and varied to 40,000 slots. About a third are free."""
    slots, jobs = ads_in(dump / "machines.ads"), ads_in(dump / "jobs.ads")
    dumped_at = max(int(get(ad, "LastHeardFrom") or 0) for ad in slots)

    def bring_up_to_date(found: re.Match[str]) -> str:
        moment = int(found[0])
        return str(moment + int(time.time()) - dumped_at if abs(moment - dumped_at) < 10**7 else moment)

    slots = [re.sub(r"(?m)(?<= = )\d{10}$", bring_up_to_date, ad) for ad in slots]
    submitters = [f"user{n}" for n in range(100)]

    def machines() -> Iterator[str]:
        for n in range(int(40_000 * scale)):
            copy, ad = n // len(slots), slots[n % len(slots)]
            ad = put(ad, Name=f'{get(ad, "Name")[:-1]}.{copy}"', Machine=f'{get(ad, "Machine")[:-1]}.{copy}"',
                     Disk=int(int(get(ad, "Disk")) * r.uniform(0.5, 2)), Mips=r.randrange(10_000, 40_000),
                     Memory=int(int(get(ad, "Memory")) * r.uniform(0.5, 2)), KFlops=r.randrange(10**6, 3 * 10**6))
            if r.random() < 0.25:
                ad = re.sub(r"(?m)^(RemoteUser|RemoteOwner|AccountingGroup|RetirementTimeRemaining) = .*\n", "", ad)
                ad = put(ad, State='"Unclaimed"', Activity='"Idle"')
            yield ad

    # Real slots name GlobalJobId, so condor_negotiator takes each job alone; 25,000 take it too long.
    def varied_jobs() -> Iterator[str]:
        for cluster in range(1, int(100 * scale) + 1):
            ad, user = r.choice(jobs), r.choice(submitters)
            ad = put(ad, ClusterId=cluster, Owner=f'"{user}"', User=f'"{user}@{DOMAIN}"', AccountingGroup=f'"{user}"',
                     RequestMemory=r.choice([500, 1000, 2000, 4000]), RequestDisk=r.randrange(10**5, 4 * 10**6))
            yield from (put(ad, ProcId=n, GlobalJobId=f'"ap.{DOMAIN}#{cluster}.{n}#0"') for n in range(8))

    return Pool([], submitters, machines(), varied_jobs())


# With the scale at which condor_negotiator needs a minute or two.
HARD_POOLS: dict[str, tuple[Callable[[random.Random, float], Pool], float]] = {
    "own-requests": (own_requests, 0.2),
    "unique-attribute": (unique_attribute, 0.2),
    "own-start": (own_start, 0.5),
    "long-lists": (long_lists, 0.3),
    "own-rank": (own_rank, 1),
    "deep-groups": (deep_groups, 0.2),
}
