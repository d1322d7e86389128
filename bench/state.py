#!/usr/bin/env python3
"""Times the state's fetch and push against `git http-backend` on loopback.

Usage: bench/state.py [BINARY]. The default is target/release/testmend.
Each synthetic test has five locators on a page of its own, whose 30 elements hold random words.
"""

import itertools
import json
import random
import string
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from git_server import GitServer, git
from harness import BINARY, ENVIRONMENT, median_ms

SIZES = (50, 500, 5000)
RUNS = 3
ELEMENTS = 30
IN_CI = ENVIRONMENT | {"CI": "true", "TESTMEND_TOKEN": "any-token-will-do"}


def baselines(tests: int, test_ms: int) -> dict[str, object]:
    """What a traced run teaches. Runs differ only in their times, as on a day without changes."""
    words, day = random.Random(1), int(time.time() // 86400)
    trees: list[object] = []
    sightings = {}
    for test in range(tests):
        first = len(trees)
        trees += [[{"tag": "p", "text": "".join(words.choices(string.ascii_lowercase, k=20))}, []] for _ in range(ELEMENTS)]
        trees.append([{"tag": "body"}, list(range(first, len(trees)))])
        for line in range(1, 6):
            site = {"files": f"{test // 10:012x}", "path": f"{test:012x}", "test": f"{test:012x}", "line": line}
            sighting = {"site": site, "page": len(trees) - 1, "nodes": [line], "count": 1, "test_ms": test_ms, "day": day}
            sightings[f"{words.getrandbits(48):012x}"] = [sighting]
    return {"noise": {}, "sightings": sightings, "trees": trees}


def measure(server: GitServer, tests: int) -> dict[str, str]:
    checkout = server.root / f"checkout-{tests}"
    git(server.root, "init", "-q", "-b", "main", str(checkout))
    git(checkout, "commit", "-q", "--allow-empty", "-m", "Start")
    server.host(checkout, str(tests))
    cases = "".join(f'<testcase classname="suite {test // 10}" name="test {test}"/>' for test in range(tests))
    (checkout / "junit.xml").write_text(f"<testsuite>{cases}</testsuite>")

    def testmend(*arguments: str) -> None:
        printed = subprocess.run([BINARY, *arguments], cwd=checkout, env=IN_CI, capture_output=True, text=True, check=True)
        if "note:" in printed.stdout:
            raise SystemExit(printed.stdout)

    testmend("fix", "junit.xml", "--state", "none", "--json", "shard.json")
    result = json.loads((checkout / "shard.json").read_text())
    for night in range(RUNS + 1):
        result["handover"]["lessons"] = [baselines(tests, 1000 + night)]
        (checkout / f"night-{night}.json").write_text(json.dumps(result))
    nights, commits = itertools.count(), itertools.count()

    def timed(work: Callable[[], None], runs: int = RUNS) -> str:
        server.traffic.clear()
        milliseconds = median_ms(work, runs)
        return f"{milliseconds:.0f} ms, {len(server.traffic) // runs} requests, {sum(server.traffic) // runs // 1024:,} KiB"

    def night_run() -> None:
        testmend("run", f"night-{next(nights)}.json")

    def push_run() -> None:
        git(checkout, "commit", "-q", "--allow-empty", "-m", f"Change {next(commits)}")
        testmend("run", "junit.xml")

    return {
        "The first traced run: push baselines and history, once": timed(night_run, 1),
        "A later traced run: fetch, merge and push both": timed(night_run),
        "An untraced run: fetch, and push the history": timed(push_run),
        "`status`: fetch": timed(lambda: testmend("status")),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        server = GitServer(Path(scratch))
        columns = [measure(server, tests) for tests in SIZES]
    print("| Tests in the state |", " | ".join(f"{tests:,}" for tests in SIZES), "|")
    print("|---" * (len(SIZES) + 1) + "|")
    for row in columns[0]:
        print(f"| {row} |", " | ".join(column[row] for column in columns), "|")


main()
