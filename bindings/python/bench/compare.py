"""Prints the speed of rimeid and its peers, and their duplicates under gunicorn. See docs/python.md."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from statistics import median

from contenders import CONTENDERS, prepare

# Every contender's tick holds a burst.
BURST, ROUNDS = 1000, 300
WORKERS, CLIENTS, REQUESTS = 4, 8, 3000
# Ours, and the peer whose time it is divided by.
RATIOS = [
    ("rimeid, with a store", "snowflake-id"),
    ("rimeid, with a store", "sonyflake-turbo"),
    ("rimeid.uuid7", "uuid_utils.compat.uuid7"),
]


def in_bursts() -> dict[str, float]:
    """The median ns of a call. The contenders take turns, so that all meet the same noise."""
    timers = {}
    for name in CONTENDERS:
        call, names = prepare(name)
        timers[name] = timeit.Timer(call, globals=names)
    times: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(ROUNDS):
        for name, timer in timers.items():
            times[name].append(timer.timeit(BURST) / BURST * 1e9)
    return {name: median(all_rounds) for name, all_rounds in times.items()}


def under_gunicorn(name: str, listener: socket.socket) -> tuple[float, int, int]:
    """The median ns that a request spends on its IDs, how many IDs are repeats, and how many there are."""
    command = [sys.executable, "-m", "gunicorn", "--preload", f"--workers={WORKERS}", "--log-level=error"]
    command += [f"--bind=fd://{listener.fileno()}", f"--pythonpath={Path(__file__).parent}", "service"]
    environment = {**os.environ, "CONTENDER": name, "HOME": os.getcwd()}
    with subprocess.Popen(command, env=environment, pass_fds=[listener.fileno()]) as server:
        try:
            # Every worker is up by then.
            request(listener.getsockname())
            time.sleep(1)
            with ThreadPoolExecutor(CLIENTS) as pool:
                replies = list(pool.map(request, [listener.getsockname()] * REQUESTS))
        finally:
            server.terminate()
    # snowflake-id gives None where it has no ID.
    ids = [id for reply in replies for id in reply[1:] if id != b"None"]
    return median(int(reply[0]) for reply in replies), len(ids) - len(set(ids)), len(ids)


def request(address: tuple[str, int]) -> list[bytes]:
    with socket.create_connection(address, timeout=30) as connection:
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    if b"200 OK" not in head:
        raise RuntimeError(f"gunicorn replied {head!r}")
    return body.split()


def main() -> None:
    # gunicorn comes first, since this process keeps the node id once it has timed it.
    served = {}
    for name in CONTENDERS:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            served[name] = under_gunicorn(name, listener)
    times = in_bursts()

    print("| | A call in a burst, ns | A request's IDs under gunicorn, ns | Duplicates there |\n|---|--:|--:|--:|")
    for name, (took, duplicates, count) in served.items():
        print(f"| {name} | {times[name]:,.0f} | {took:,.0f} | {duplicates:,} of {count:,} |")
    print()
    for ours, peer in RATIOS:
        print(f"{ours} / {peer}: {times[ours] / times[peer]:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
