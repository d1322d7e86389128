#!/usr/bin/env python3
"""Times `testmend report` beside the usual tools and checks the speed targets.

Usage: bench/reports/run.py [BINARY]. The default is target/release/testmend; run scripts/setup first.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import workloads

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
SCAN = REPOSITORY / "target/bench/release/xml-scan"
Command = list[str | Path]


@dataclass
class Cost:
    wall_ms: float
    cpu_ms: float
    peak_mib: float


def measure(label: str, command: Command, folder: Path, runs: int) -> Cost:
    """The median of `runs`. Peak memory comes from GNU time, since a child of Python inherits Python's."""
    costs = []
    environment = {"PATH": os.environ["PATH"]}
    for _ in range(runs):
        with (folder / "output.txt").open("w") as output:
            start = time.perf_counter()
            timed: Command = ["time", "--format=%M", "--output=peak.txt", *command]
            child = subprocess.Popen(timed, cwd=folder, env=environment, stdout=output, stderr=output)
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - start
        if status != 0:
            sys.exit(f"{label} failed:\n{(folder / 'output.txt').read_text()[-2000:]}")
        peak = int((folder / "peak.txt").read_text()) / 1024
        costs.append((wall * 1000, (usage.ru_utime + usage.ru_stime) * 1000, peak))
    cost = Cost(*map(statistics.median, zip(*costs, strict=True)))
    print(f"{label:<48}{cost.wall_ms:>10.1f}{cost.cpu_ms:>10.1f}{cost.peak_mib:>10.1f}", flush=True)
    return cost


def testmend(binary: Path, folder: Path, reports: str, tests: int, failed: int, runs: int) -> Cost:
    """Checks the totals once, then times the way to a summary."""
    command: Command = [binary, "report", reports, "--fail-on", "never", "--state", "none"]
    subprocess.run([*command, "--json", "result.json"], cwd=folder, env={}, capture_output=True, check=True)
    result = json.loads((folder / "result.json").read_text())
    if (result["complete"], result["totals"]["tests"], result["totals"]["failed"]) != (True, tests, failed):
        sys.exit(f"wrong totals for {reports}: {result['totals']}")
    return measure(f"testmend, {tests:,} tests in {reports}", [*command, "--summary", "summary.md"], folder, runs)


def main() -> int:
    binary = Path(sys.argv[1] if len(sys.argv) > 1 else REPOSITORY / "target/release/testmend").resolve()
    subprocess.run(["npm", "ci", "--no-audit", "--no-fund", "--silent"], cwd=HERE, check=True)
    build: Command = ["cargo", "build", "--quiet", "--release", "--target-dir", SCAN.parent.parent]
    subprocess.run(build, cwd=HERE / "scan", check=True)

    print(f"{'':<48}{'wall ms':>10}{'CPU ms':>10}{'peak MiB':>10}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small = testmend(binary, folder, "small", 200, workloads.junit(folder / "small", 200, 1), runs=21)
        large = testmend(binary, folder, "junit", 100_000, workloads.junit(folder / "junit", 100_000, 16), runs=21)
        files = sorted((folder / "junit").iterdir())
        scan = measure("bare quick-xml scan", [SCAN, *files], folder, runs=21)
        merger = measure("junit-report-merger", [HERE / "node_modules/.bin/jrm", "merged.xml", *files], folder, runs=1)
        huge = testmend(binary, folder, "huge", 1_000_000, workloads.junit(folder / "huge", 1_000_000, 16), runs=5)
        for reports in ("small", "junit", "huge"):
            for output in ("json", "junit", "html"):
                command: Command = [binary, "report", reports, "--fail-on", "never", f"--{output}", f"out.{output}"]
                measure(f"testmend --{output}, {reports}", command, folder, runs=3)
        blobs = testmend(binary, folder, "blobs", 20_000, workloads.blobs(folder / "blobs", 20_000, 16), runs=5)
        playwright = REPOSITORY / "fixtures/node_modules/.bin/playwright"
        rival = measure("playwright merge-reports", [playwright, "merge-reports", "--reporter=json", "blobs"], folder, runs=1)

    targets = [
        ("times as fast as junit-report-merger", merger.wall_ms / large.wall_ms, ">=", 60),
        ("times a bare scan", large.wall_ms / scan.wall_ms, "<=", 3),
        ("MiB for 100,000 cases", large.peak_mib, "<=", 50),
        ("times as long for 1,000,000 cases", huge.wall_ms / large.wall_ms, "<=", 12),
        ("MiB for 1,000,000 cases", huge.peak_mib, "<=", 300),
        ("times as fast as merge-reports", rival.wall_ms / blobs.wall_ms, ">=", 10),
        ("ms for a small report", small.wall_ms, "<=", 20),
    ]
    missed = 0
    print()
    for label, value, relation, bound in targets:
        holds = value >= bound if relation == ">=" else value <= bound
        missed += not holds
        print(f"{'ok' if holds else 'MISSED':<8}{value:>8.1f} {label} (target {relation} {bound})")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
