"""What clients and a server say to each other, as seeds for the targets `server` and `messages`."""

import json
import time
from collections.abc import Iterator
from typing import Any

CONFIGURATION = """GROUP_NAMES = physics
GROUP_QUOTA_physics = 8
GROUP_RESERVABLE_physics = true
"""

Request = tuple[str, Any]  # "CALLER METHOD TARGET", and the body or None

MACHINE = {"Cpus": 8, "Memory": 8000, "Disk": 9000, "Rack": "a", "Requirements": True}
JOB = {"Cmd": "/bin/true", "RequestCpus": 2, "Requirements": "/Expr(TARGET.Memory > 1)/"}
RESULT = {"claim": 1, "outcome": "exited", "code": 0, "reason": "", "started": 10, "ended": 20, "wall_seconds": 10,
          "user_seconds": 9, "system_seconds": 1, "memory_mb": 12}


def definitions(now: int) -> Iterator[dict[str, Any]]:
    stages = [{"count": 4, "gang": 2, "duration": "1h", "memory": "1G"}, {"duration": 600, "cpus": 2}]
    for extra in ({"mode": "ORDER", "agent": "aligned"}, {"mode": "ANY", "period": 86400},
                  {"mode": "ORDER_NO_GAP", "agent": "greedy", "direction": "late", "requirements": "Cpus > 1"}):
        yield {"arrival": now, "deadline": now + 36000, "stages": stages, **extra}


def sync(sequence: int, **news: Any) -> Request:
    return "admin POST /v1/workers/sync", {"name": "n1", "incarnation": "a", "sequence": sequence, "time": 30,
                                           "wait_seconds": 0, "machine": MACHINE, **news}


def submission(**attributes: Any) -> list[Request]:
    return [("a POST /v1/clusters", None), ("a PUT /v1/clusters/1", {"base": JOB | attributes, "jobs": [{}, {"A": 1}]})]


def conversations() -> Iterator[list[Request]]:
    running = [sync(1), *submission(), sync(2, running=[{"claim": 1, "started": 10, "stopping": False}])]
    yield [*running, sync(3, results=[RESULT], leaving=True), ("b GET /v1/history?kind=jobs&since=0&limit=5", None)]
    for verb in ("remove", "hold", "release"):
        yield [*running, (f"a POST /v1/jobs/{verb}", {"ids": ["1.0", "1"], "constraint": "true", "reason": "r"})]
    yield [*running, ("a POST /v1/jobs/edit", {"ids": ["1"], "set": {"RequestCpus": 3}}), sync(3)]
    for verb, body in (("taint", {"taints": ["k=v:NoExecute", "gpu-"]}), ("cordon", {}), ("uncordon", {}),
                       ("drain", {"finish": True, "deadline_seconds": 5})):
        yield [*running, (f"admin POST /v1/machines/{verb}", {"machine": "n1", **body}), ("b GET /v1/machines", None)]
    for target in ("jobs?constraint=ProcId>0&attributes=Owner,A&limit=3&cluster=1", "slots?limit=9", "whoami",
                   "clusters/1?wait=1&until=matched", "why?cluster=1&proc=1", "why?machine=n1", "why?group=physics",
                   "usage", "usage/series?since=0&until=100&step=10&by=user", "history?before=9", "dashboard/summary",
                   "dashboard/groups?offset=1", "dashboard/users?search=3", "dashboard/machines?limit=2",
                   "dashboard/jobs?state=running"):
        yield [*running, (f"b GET /v1/{target}", None)]
    for wish in ({"GangSize": 2}, {"Daemon": True}, {"Spread": [{"Key": "Rack", "MaxSkew": 1}]}, {"MaxRuntime": 1},
                 {"Tolerations": [{"Key": "k", "Operator": "Exists"}]}, {"ConcurrencyLimits": "db:2"}):
        yield [sync(1), *submission(**wish), ("admin POST /v1/rebalance", {"soft": True, "max": 2}), sync(2)]
    yield [("admin POST /v1/slots", [{"Name": "s@h", **MACHINE}]), *submission(),
           ("admin POST /v1/slots?changes=true", [{"Name": "s@h", "State": "Claimed", "RemoteUser": "u@d"}]),
           ("b GET /metrics", None)]
    yield [("admin POST /v1/usage", {"user": "u@d", "factor": 2, "floor": 1, "ceiling": None}),
           ("admin POST /v1/reload", None), ("nobody GET /", None), ("nobody GET /assets/main.js", None)]
    yield [("admin POST /v1/tokens", {"user": "u", "roles": ["worker"]}), ("admin DELETE /v1/tokens/1", None),
           ("admin GET /v1/tokens", None)]
    for definition in definitions(int(time.time())):
        booking = {"group": "physics", "id": "b", "definition": definition}
        booked = [sync(1), ("a POST /v1/reservations", booking)]
        yield [*booked, *submission(Reservation="b"), ("a GET /v1/plans?since=0&until=4000000000", None)]
        yield [*booked, ("a PUT /v1/reservations/b", booking), ("a GET /v1/reservations?since=5", None),
               ("a DELETE /v1/reservations/b?group=physics", None)]


def text_of(body: Any) -> str:
    return "" if body is None else json.dumps(body, separators=(",", ":"))


def scripts() -> Iterator[str]:
    for requests in conversations():
        yield CONFIGURATION + "".join(f"\n%% {title}\n{text_of(body)}" for title, body in requests)


def messages() -> Iterator[str]:
    yield from sorted({text_of(body) for requests in conversations() for _, body in requests})
    yield text_of({"run": [{"claim": 4, "slot": "s", "job": JOB, "piece": {"Cpus": 1}}], "acknowledged": [3],
                   "stop": [{"claim": 2, "cause": "held", "reason": "r"}], "lease_seconds": 9})
    yield text_of({"cluster": 1, "jobs": 2, "warnings": ["w"], "owner": "ana", "idle": 1, "running": 1})
    yield text_of({"changed": [{"job": "1.0", "owner": "a", "running": False}], "skipped": [{"job": "1.1"}]})
    yield text_of({"time": 5, "cycle": 1, "submitters": [{"name": "u"}], "groups": [{"name": "g"}], "limits": [{}]})
    yield text_of({"matches": [{"job": "1.0", "evictions": [{"rule": "rank"}]}], "jobs": [{"job": "1.0"}], "next": 1})
    yield text_of({"since": 0, "until": 9, "steps": [{"since": 0, "until": 9}], "plans": [{"subgroups": [{}]}],
                   "holds": [{}], "accounts": [{"name": "g", "delivered_seconds": [1]}]})
    yield "GET /v1/jobs?constraint=a%3E1&b=+c HTTP/1.1\r\nAuthorization: Bearer t\r\n\r\n"
    yield "PUT /v1/x HTTP/1.0\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n{}"
    yield "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\n{}\r\n0\r\nA: b\r\n\r\n"
    yield "POST /jobs HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"
    yield 'HTTP/1.1 400 Bad Request\r\nContent-Length: 13\r\n\r\n{"error":"e"}'
    yield from ("1h 30m", "1.5 days", "02:00:00", "1.5GiB", "2027-01-08T09:00:00.5+01:00", "1800000000",
                "gpu=a100:NoSchedule", "https://[::1]:9680", "pool.example.org:80", "\u65e5\u672c\u202e\u0301" * 9)
