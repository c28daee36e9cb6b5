#!/usr/bin/env python3
"""Time `neo4j.load` beside a bare loop of UNWIND batches, on a Neo4j started for the purpose.

The two take turns on one server, after a small load by each to warm it up. Emptying it is not timed.
"""

from __future__ import annotations

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from inputs import GENERATOR
from neo4j import GraphDatabase, Session

ROOT = Path(__file__).resolve().parent.parent
BATCH = 10_000
TARGET = 1.5


def kiterank(state: Path, *words: object) -> None:
    env = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    env["KITERANK_HOME"] = str(state)
    command = [sys.executable, "-m", "kiterank", *map(str, words)]
    done = subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def bare_load(session: Session, edges: Path) -> None:
    """The same graph under the same constraint, with no checks and the whole file in memory."""
    links = [line.split() for line in edges.read_text().splitlines()]
    pages = list(dict.fromkeys(page for link in links for page in link))
    add_pages = "UNWIND $rows AS name CREATE (:KiterankPage {name: name})"
    add_links = (
        "UNWIND $rows AS row MATCH (a:KiterankPage {name: row[0]}) MATCH (b:KiterankPage {name: row[1]}) "
        "CREATE (a)-[:LINKS {weight: 1.0}]->(b)"
    )
    for first in range(0, len(pages), BATCH):
        session.run(add_pages, rows=pages[first : first + BATCH]).consume()
    for first in range(0, len(links), BATCH):
        session.run(add_links, rows=links[first : first + BATCH]).consume()


def timed_load(way: str, session: Session, state: Path, edges: Path, links: int) -> float:
    session.run("MATCH ()-[link]->() CALL (link) { DELETE link } IN TRANSACTIONS OF 20000 ROWS").consume()
    session.run("MATCH (page) CALL (page) { DELETE page } IN TRANSACTIONS OF 20000 ROWS").consume()
    start = time.perf_counter()
    if way == "neo4j.load":
        kiterank(state, "neo4j.load", edges)
    else:
        bare_load(session, edges)
    seconds = time.perf_counter() - start
    held = session.run("MATCH ()-[link]->() RETURN count(link)").single(strict=True)[0]
    if held != links:
        sys.exit(f"{way} left {held} links of {links}")
    return seconds


def compare(session: Session, state: Path, links: int, rounds: int) -> None:
    small, large = state / "small.txt", state / "large.txt"
    for size, path in ((links // 10, small), (links, large)):
        subprocess.run([sys.executable, str(GENERATOR), "edges", str(size), str(path)], check=True)
    times: dict[str, list[float]] = {"neo4j.load": [], "bare loop": []}
    for way in times:  # Ours first, which also makes the constraint.
        timed_load(way, session, state, small, links // 10)
    for turn in range(rounds):
        for way in sorted(times, reverse=turn % 2 == 0):
            times[way].append(timed_load(way, session, state, large, links))
    for way, seconds in times.items():
        print(f"{way:12}{median(seconds):6.1f} s  (runs: {', '.join(f'{run:.1f}' for run in seconds)})")
    ratio = median(times["neo4j.load"]) / median(times["bare loop"])
    print(f"{links} links: {ratio:.2f} times the bare loop; the target is at most {TARGET}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder)
        try:
            kiterank(state, "neo4j.start", "--port", port)
            login = "neo4j", (state / "neo4j" / "password").read_text().strip()
            with GraphDatabase.driver(f"bolt://127.0.0.1:{port}", auth=login) as driver:
                compare(driver.session(), state, arguments.links, arguments.rounds)
        finally:
            kiterank(state, "neo4j.stop")


if __name__ == "__main__":
    main()
