"""Writes each fuzz target's first inputs to FOLDER/TARGET, and its dictionary to FOLDER/TARGET.dict.

The inputs come from the tests' cases and the example pool, and the words from the manual.
"""

import base64
import gzip
import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import conversations

ROOT = Path(__file__).resolve().parents[2]
Seeds = Iterator[str | bytes]

# The edges of number types, and bytes that editors add.
EDGES = ["2147483647", "4294967296", "9223372036854775807", "-9223372036854775808", "1e18", "1e308", "1e999",
         "1e-320", "0.0001", "-1", 'real("NaN")', "undefined", "\r\n", "\ufeff", "\u00a0", "\n%% "]


def read(path: str) -> str:
    return (ROOT / path).read_text()


def records(*names: str) -> Iterator[dict[str, Any]]:
    for name in names:
        yield from map(json.loads, read(f"tests/data/{name}.jsonl").splitlines())


def cases(*paths: str) -> Iterator[tuple[str, list[str]]]:
    """Each case of the files as its plain lines, and its steps."""
    for path in paths:
        for case in read(path).split("\n== ")[1:]:
            lines = case.split("\n----")[0].splitlines()[1:]
            yield ("".join(line + "\n" for line in lines if not line.startswith("> ")),
                   [line[2:] for line in lines if line.startswith("> ")])


def joined(first: str, parts: dict[str, str]) -> str:
    return first + "".join(f"\n%% {title}\n{text}" for title, text in parts.items())


def file_sets(*names: str) -> Seeds:
    for record in records(*names):
        (_, first), *others = record["files"].items()
        yield joined(first, dict(others))


def expression() -> Seeds:
    for record in records("expressions", "expressions_extra"):
        yield joined(record["expr"], {side: record[side] for side in ("my", "target") if side in record})


def ads() -> Seeds:
    machine = {"Name": "n\u00e9", "Load": -1.5e-3, "GPUs": [{"Id": None}, True], "Start": '/Expr(x > 1 && y == "a")/'}
    for text in (read("tools/example/machines.ads"), read("tools/example/jobs.ads")[:510],
                 '-- Schedd: a\nA = "x\\"\n# note\nB = {1, 2}\n*** end\nA = 2\n', "{[a = 1; 'b c' = [d = a]], []}",
                 json.dumps([machine, machine], indent=1), json.dumps(machine) + "\n{}\n"):
        yield from (text, "\ufeff" + text.replace("\n", "\r\n"), text.encode("utf-16"), gzip.compress(text.encode()))
    for record in list(records("expressions"))[::20]:
        text = record["expr"]
        yield from (f"A = {text}\n", f"[A = {text}]", json.dumps({"A": f"/Expr({text})/"}))


def submit() -> Seeds:
    yield from file_sets("submit")
    for text, _ in cases("tests/config/submit_cases.txt"):
        yield "executable = /bin/true\n" + text


def config() -> Seeds:
    yield from file_sets("config", "config_departures", "config_manual")
    for text, _ in cases(*(f"tests/data/{name}.txt" for name in ("policy", "placement_knobs", "config_check"))):
        yield text
    yield from (path.read_text() for path in (ROOT / "tools/example").rglob("*.conf"))
    yield conversations.CONFIGURATION


def machine_ad(name: str, attributes: str) -> str:
    return (f'[Name="slot1@{name}";Machine="{name}";Rack="{name[0]}";State="Unclaimed";Cpus=4;Memory=4096;'
            f"Requirements=true;{attributes}]\n")


def job_ad(cluster: int, proc: int, submitter: str, attributes: str) -> str:
    return (f'[ClusterId={cluster};ProcId={proc};Owner="{submitter.split(".")[-1]}";AccountingGroup="{submitter}";'
            f"RequestCpus=1;Requirements=true;{attributes}]\n")


def placed_pool(steps: list[str]) -> tuple[str, list[str]]:
    """The machines and the jobs of a case of placement, roughly."""
    machines = ""
    jobs: list[str] = []
    for cluster, step in enumerate(steps):
        head, _, attributes = step.partition(":")
        verb, *words = (word.split("*")[0].rstrip("!") for word in head.split())
        if verb in ("machines", "slots"):
            machines += "".join(machine_ad(name, f"PartitionableSlot={verb == 'machines'};{attributes}")
                                for name in words)
        elif verb == "cluster":
            for proc, host in enumerate(words[1:] + words[-1:]):
                running = "" if host == "idle" else f'JobStatus=2;RemoteHost="slot1@{host}";'
                jobs.append(job_ad(cluster, proc, words[0], running + attributes))
    return machines, jobs


def negotiated_pool(record: dict[str, Any]) -> str:
    def written(ad: dict[str, Any]) -> str:
        return "".join(f"{name}={value};" for name, value in ad.items())

    machines = jobs = ""
    for number, batch in enumerate(record["machines"][:4]):
        holder = batch.get("claimed_by")
        claim = f'State="Claimed";RemoteUser="{holder}@";AccountingGroup="{holder}@";' if holder else ""
        kind = f"PartitionableSlot={batch.get('partitionable', False)};"
        machines += machine_ad(f"n{number}", claim + kind + written(batch.get("ad", {})))
    for number, batch in enumerate(record["jobs"][:4]):
        jobs += "".join(job_ad(number, proc, batch["submitter"], written(batch.get("ad", {}))) for proc in (0, 1))
    priorities = "".join(f'[Name="{name}@";{written(ad)}]' for name, ad in record.get("priorities", {}).items())
    return joined("\n".join(record["config"]), {"machines": machines, "jobs": jobs, "priorities": priorities})


def pool() -> Seeds:
    yield joined(read("tools/example/pool.conf"),
                 {name: read(f"tools/example/{name}.ads") for name in ("machines", "jobs")})
    yield from map(negotiated_pool, list(records("negotiation"))[::4])
    for number, (text, steps) in enumerate(cases("tests/data/placement_cycles.txt")):
        machines, jobs = placed_pool(steps)
        yield joined(text, {"machines": machines, "jobs": "".join(jobs)})
        if number % 4 == 0:
            history = "".join(f"[QDate={1000 + 50 * n};RemoteWallClockTime=90;{job[1:]}" for n, job in enumerate(jobs))
            yield joined(text, {"machines": machines, "workload": history})

    lines = read("tools/example/tuning/day.swf").splitlines(keepends=True)
    parts = {"machines": machine_ad("n1", "PartitionableSlot=true;Cpus=8"), "workload": "".join(lines[:4] + lines[-2:])}
    yield joined(read("tools/example/tuning/pool.conf"), parts)
    for definition in conversations.definitions(1799020800):
        booking = {"id": "b", "group": "physics", "user": "ana", "made": 1799020000, **definition}
        yield joined(conversations.CONFIGURATION, {**parts, "bookings": json.dumps([booking])})


def wire() -> Seeds:
    def number(value: int) -> bytes:
        return value.to_bytes(8, "big")

    def reply(texts: list[str], counted: bool) -> bytes:
        def string(text: str) -> bytes:
            return (number(len(text.encode()) + 1) if counted else b"") + text.encode() + b"\0"

        return b"".join(number(1) + number(len(lines) - lines.count("ZKM")) + b"".join(map(string, [*lines, "", ""]))
                        for lines in map(str.splitlines, texts)) + number(0)

    parts: dict[str, bytes] = {}
    for line in read("tests/data/wire_recording.txt").splitlines():
        if not line.startswith("#"):
            name, text = line.split()
            parts[name] = parts.get(name, b"") + base64.b64decode(text)
    yield from (scene[:1].encode() + parts[f"{scene}.heard"] for scene in ("opened", "resumed", "served"))
    secrets = 'ClaimId = "a"\nChildClaimIds = { "b","c" }\nZKM\nMarked = 1\nA = 1 +\na = {1, [b = 2]}'
    for texts in (read("tools/example/machines.ads").split("\n\n")[:3], [secrets, secrets, ""]):
        yield from (b"p" + reply(texts, False), b"e" + reply(texts, True))
    yield from (b"t" + parts["token"], 't<[::1]:9>#1#[CryptoMethodsList="AES.3DES";ValidCommands="416"]key',
                "t<10.0.0.1:5?addrs=[2001-db8--7]-6+10.0.0.1-5&sock=a&CCBID=b%231&PrivNet=c&PrivAddr=%3cd:7%3e>")


# For each target, its inputs and the pages whose words it should know.
TARGETS: dict[str, tuple[Callable[[], Seeds], list[str]]] = {
    "expression": (expression, ["classads"]),
    "ads": (ads, ["ad-files"]),
    "submit": (submit, ["submit-files", "placement"]),
    "config": (config, ["configuration", "placement", "reservations", "server", "workers"]),
    "pool": (pool, ["sharing", "placement", "reservations", "wide-jobs", "simulate"]),
    "messages": (conversations.messages, ["http", "ledger"]),
    "server": (conversations.scripts, ["http", "placement", "reservations"]),
    "wire": (wire, ["htcondor-wire", "classads"]),
}


def dictionary(pages: list[str]) -> str:
    words = {word for page in pages for word in re.findall(r"`([^`\n]{2,40})`", read(f"docs/{page}.md"))}
    return "".join('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n' for word in sorted(words) + EDGES)


def main() -> None:
    for name, (seeds, pages) in TARGETS.items():
        folder = Path(sys.argv[1], name)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        folder.with_suffix(".dict").write_text(dictionary(pages))
        for number, seed in enumerate(seeds()):
            (folder / str(number)).write_bytes(seed.encode() if isinstance(seed, str) else seed)


if __name__ == "__main__":
    main()
