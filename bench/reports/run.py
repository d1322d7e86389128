#!/usr/bin/env python3
"""Times `testmend report` on each format beside the usual tools, prints markdown, and checks the speed targets.

Usage: bench/reports/run.py [BINARY]. The default is target/release/testmend; run scripts/setup first.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import workloads

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
SCAN = REPOSITORY / "target/bench/release/xml-scan"
Command = list[str | Path]

SHARDS = 16
# Each format's writer, and its small, usual and large number of tests.
FORMATS: dict[str, tuple[Callable[[Path, int, int], int], tuple[int, int, int]]] = {
    "JUnit": (workloads.junit, (200, 100_000, 1_000_000)),
    "Blob": (workloads.blobs, (200, 20_000, 200_000)),
    "JSON": (workloads.json_reports, (200, 20_000, 200_000)),
    "HTML": (workloads.html_report, (200, 20_000, 200_000)),
}
RUNS = (21, 11, 3)


@dataclass
class Cost:
    wall_ms: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.wall_ms:,.0f} ms, {self.peak_mib:.0f} MiB"


def measure(command: Command, folder: Path, runs: int) -> Cost:
    """The median of `runs`. Peak memory comes from GNU time, since a child of Python inherits Python's."""
    costs = []
    environment = {"PATH": os.environ["PATH"]}
    for _ in range(runs):
        with (folder / "output.txt").open("w") as output:
            start = time.perf_counter()
            timed: Command = ["time", "--format=%M", "--output=peak.txt", *command]
            child = subprocess.Popen(timed, cwd=folder, env=environment, stdout=output, stderr=output)
            status = child.wait()
            wall = time.perf_counter() - start
        if status != 0:
            sys.exit(f"{command[0]} failed:\n{(folder / 'output.txt').read_text()[-2000:]}")
        peak = int((folder / "peak.txt").read_text()) / 1024
        costs.append((wall * 1000, peak))
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def report(binary: Path, reports: str, output: str) -> Command:
    return [binary, "report", reports, "--fail-on", "never", "--state", "none", f"--{output}", f"out.{output}"]


def generate(binary: Path, folder: Path, name: str, tests: int) -> None:
    """Writes the reports into a folder named after their format and size, and checks that testmend counts them right."""
    write, sizes = FORMATS[name]
    reports = f"{name}-{tests}"
    failed = write(folder / reports, tests, 1 if tests == sizes[0] else SHARDS)
    command: Command = [binary, "report", reports, "--fail-on", "never", "--state", "none", "--json", "-"]
    result = json.loads(subprocess.run(command, cwd=folder, env={}, capture_output=True, check=True).stdout)
    if (result["complete"], result["totals"]["tests"], result["totals"]["failed"]) != (True, tests, failed):
        raise RuntimeError(f"wrong totals for {reports}: {result['totals']}")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|" + "---|" * len(titles))


def main() -> int:
    binary = Path(sys.argv[1] if len(sys.argv) > 1 else REPOSITORY / "target/release/testmend").resolve()
    subprocess.run(["npm", "ci", "--no-audit", "--no-fund", "--silent"], cwd=HERE, check=True)
    build: Command = ["cargo", "build", "--quiet", "--release", "--target-dir", SCAN.parent.parent]
    subprocess.run(build, cwd=HERE / "scan", check=True)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with ProcessPoolExecutor() as pool:
            for job in [
                pool.submit(generate, binary, folder, name, tests)
                for name, (_, sizes) in FORMATS.items()
                for tests in sizes
            ]:
                job.result()

        header("Format", "Output", "Tests", "Small", "Usual", "Ten times that")
        costs = {}
        for name, output in [
            *((name, "summary") for name in FORMATS),
            ("JUnit", "json"),
            ("JUnit", "html"),
            ("JUnit", "junit"),
        ]:
            sizes = FORMATS[name][1]
            costs[name, output] = [
                measure(report(binary, f"{name}-{tests}", output), folder, runs)
                for tests, runs in zip(sizes, RUNS, strict=True)
            ]
            row(name, f"`--{output}`", "; ".join(f"{tests:,}" for tests in sizes), *costs[name, output])

        header("Input", "Tool", "Cost")
        files = sorted((folder / "JUnit-100000").iterdir())
        scan = measure([SCAN, *files], folder, runs=11)
        row("100,000 JUnit cases", "A bare quick-xml scan", scan)
        merger = measure([HERE / "node_modules/.bin/jrm", "merged.xml", *files], folder, runs=1)
        row("100,000 JUnit cases", "`junit-report-merger`, once", merger)
        rival = measure(
            [REPOSITORY / "fixtures/node_modules/.bin/playwright", "merge-reports", "--reporter=json", "Blob-20000"],
            folder,
            runs=1,
        )
        row("20,000 tests in blobs", "`playwright merge-reports --reporter json`, once", rival)

    usual = costs["JUnit", "summary"][1]
    of_junit = [each for (name, _), each in costs.items() if name == "JUnit"]
    targets = [
        ("Times as fast as `junit-report-merger`", merger.wall_ms / usual.wall_ms, ">=", 60),
        ("Times a bare scan", usual.wall_ms / scan.wall_ms, "<=", 3),
        ("MiB for 100,000 cases", usual.peak_mib, "<=", 50),
        (
            "Times as long for 1,000,000 cases, worst output",
            max(large.wall_ms / middle.wall_ms for _, middle, large in of_junit),
            "<=",
            12,
        ),
        ("MiB for 1,000,000 cases, worst output", max(large.peak_mib for _, _, large in of_junit), "<=", 300),
        ("Times as fast as `merge-reports`", rival.wall_ms / costs["Blob", "summary"][1].wall_ms, ">=", 10),
        ("Milliseconds for a small report, worst", max(small.wall_ms for small, _, _ in costs.values()), "<=", 20),
    ]
    missed = 0
    header("Measure", "Value", "Target", "Result")
    for label, value, relation, bound in targets:
        holds = value >= bound if relation == ">=" else value <= bound
        missed += not holds
        row(label, f"{value:.1f}", f"{relation} {bound}", "met" if holds else "MISSED")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
