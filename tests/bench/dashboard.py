"""Times the dashboard's routes on a large live pool: python3 tests/bench/dashboard.py build/parley"""
import http.client
import json
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SLOTS = 40_000
CLUSTERS = 500
JOBS_IN_CLUSTER = 200
GROUPS = [f"g{number}" for number in range(20)]
ROUTES = ["/v1/dashboard/summary", "/v1/dashboard/groups", "/v1/dashboard/users",
          "/v1/dashboard/machines?search=n399", "/v1/dashboard/jobs?state=waiting&offset=50000", "/metrics"]


def send(folder: str, method: str, path: str, body: Any = None) -> bytes:
    connection = http.client.HTTPConnection("pool")
    with socket.socket(socket.AF_UNIX) as connection.sock:
        connection.sock.connect(f"{folder}/parley.sock")
        connection.request(method, path, body and json.dumps(body))
        response = connection.getresponse()
        text = response.read()
    assert response.status == 200, text
    return text


def fill(folder: str) -> None:
    for cluster in range(CLUSTERS):
        number = json.loads(send(folder, "POST", "/v1/clusters"))["cluster"]
        base = {"Cmd": "/bin/true", "Owner": f"u{cluster}", "Requirements": True, "RequestCpus": 1,
                "AccountingGroup": f"{GROUPS[cluster % len(GROUPS)]}.u{cluster}"}
        send(folder, "PUT", f"/v1/clusters/{number}", {"base": base, "jobs": [{}] * JOBS_IN_CLUSTER})
    send(folder, "POST", "/v1/slots", [
        {"Name": f"slot1@n{slot}", "Machine": f"n{slot}", "Cpus": 1, "Memory": 4096, "Disk": 10**7,
         "Requirements": True} for slot in range(SLOTS)])
    while True:
        summary = json.loads(send(folder, "GET", ROUTES[0]))
        if summary["jobs"]["starting"] == SLOTS and summary["reasons"]["pending"] == 0:
            return
        time.sleep(1)


def measure(folder: str, label: str, route: str) -> None:
    start = time.perf_counter()
    size = len(send(folder, "GET", route))
    print(f"{1000 * (time.perf_counter() - start):8.1f} ms {size:8} bytes  {label} {route}")


def main(program: str, folder: str) -> None:
    config = Path(folder, "pool.conf")
    config.write_text(f"MATCH_TIMEOUT = 900\nGROUP_NAMES = {', '.join(GROUPS)}\n"
                      + "".join(f"GROUP_QUOTA_{group} = {SLOTS / len(GROUPS)}\n" for group in GROUPS))
    with subprocess.Popen([program, "serve", "--dir", folder, "--config", config]) as server:
        try:
            while server.poll() is None and not Path(folder, "parley.sock").exists():
                time.sleep(0.1)
            fill(folder)
            for _ in range(3):
                time.sleep(7)  # until the figures are too old to reuse
                measure(folder, "gathered", ROUTES[0])
                for route in ROUTES:
                    measure(folder, "reused  ", route)
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], scratch)
