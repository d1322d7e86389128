#!/usr/bin/env python3
"""Times learning baselines, inspecting failures and `fix`, on real Playwright traces.

Usage: bench/healing.py [BINARY]. The default is target/release/testmend; run scripts/setup first.
"""

import copy
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from harness import BINARY, FIXTURES, REPOSITORY, median_ms, project, record, run

# What learning has to read of a trace: its actions and snapshots, call sites, and requests.
NEEDED_ENTRIES = (".trace", ".stacks", ".network")


def multiply(report: Path, tests: int) -> tuple[Path, list[str]]:
    """A report of `tests` tests that repeat the recorded ones, ten to a file, and the trace of each."""
    whole = json.loads(report.read_text())
    recorded = [spec for suite in whole["suites"] for spec in suite["specs"]]
    template, whole["suites"], traces = whole["suites"][0], [], []
    for first in range(0, tests, 10):
        file = f"copy-{first}.spec.ts"
        specs = []
        for number in range(first, min(first + 10, tests)):
            spec = copy.deepcopy(recorded[number % len(recorded)])
            specs.append(spec | {"title": f"test {number}", "id": f"test-{number}", "file": file})
            attachments = spec["tests"][0]["results"][-1]["attachments"]
            traces += [attachment["path"] for attachment in attachments if attachment["name"] == "trace"]
        whole["suites"].append(template | {"title": file, "file": file, "specs": specs})
    larger = report.with_stem(f"{report.stem}-{tests}")
    larger.write_text(json.dumps(whole))
    return larger, traces


def unzip(traces: list[str]) -> None:
    for trace in traces:
        with zipfile.ZipFile(trace) as archive:
            for name in archive.namelist():
                if name.endswith(NEEDED_ENTRIES):
                    archive.read(name)


def time_learning(shop: Path, green: Path, tests: int) -> None:
    report, traces = multiply(green, tests)
    state = shop.parent / "scratch-state"

    def learn() -> None:
        shutil.rmtree(state, ignore_errors=True)
        run(shop, BINARY, "report", report, "--state", state)

    learning, unzipping = median_ms(learn, 3), median_ms(lambda: unzip(traces), 3)
    print(f"learn from {tests} traces: {learning:.0f} ms, {learning / unzipping:.1f} times unzipping them")


def time_fix(shop: Path, red: Path) -> None:
    clock = shop.parent / "playwright-ns"
    wrapper = shop.parent / "timed"
    wrapper.write_text(f'start=$(date +%s%N); playwright test "$@"; echo $(($(date +%s%N) - start)) >>{clock}\n')
    arguments = ("fix", red, "--state", "../state", "--verify-command", f"sh {wrapper}")
    total = median_ms(lambda: run(shop, BINARY, *arguments), 1)
    playwright = sum(map(int, clock.read_text().split())) / 1e6
    own = total - playwright
    print(f"fix: {own:.0f} ms beside {playwright:.0f} ms of Playwright, {own / playwright:.1%}")


def catalogue(rows: int, skin: str) -> str:
    """A page of five elements a row."""
    row = f'<li class="{skin}-row"><b>Item {{0}}</b><i>Shelf {{1}}</i><a href="/{{0}}">View</a>'
    row += f'<button id="{skin}-{{0}}">Edit</button></li>'
    return "<!doctype html><h1>Stock</h1><ul>" + "".join(row.format(item, item % 37) for item in range(rows)) + "</ul>"


def time_inspection(folder: Path, elements: int) -> None:
    site = project(folder / "site", "site")
    (site / "site").mkdir()
    (site / "tests").mkdir()
    steps = f"await page.goto('/stock'); await page.locator('#old-{elements // 10}').click();"
    spec = f"import {{ test }} from '@playwright/test';\ntest('edits', async ({{ page }}) => {{ {steps} }});\n"
    (site / "tests/stock.spec.ts").write_text(spec)
    reports = []
    for skin in ("old", "new"):
        (site / "site/stock.html").write_text(catalogue(elements // 5, skin))
        reports.append(record(site, skin))
    run(site, BINARY, "report", reports[0], "--state", "../state")
    whole = median_ms(lambda: run(site, BINARY, "report", reports[1], "--state", "../state", "--json", "../out.json"), 9)
    category = json.loads((folder / "out.json").read_text())["failures"][0]["category"]
    print(f"report on one failure, {elements} elements: {whole:.0f} ms ({category})")
    example = ("cargo", "run", "--quiet", "--release", "--example", "match_speed", "--")
    traces = [next((folder / skin).glob("*/trace.zip")) for skin in ("old", "new")]
    sys.stdout.flush()
    subprocess.run([*example, *traces], cwd=REPOSITORY, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        shop = project(Path(scratch, "shop/repo"), "shop/before")
        green = record(shop, "green")
        for tests in (20, 200, 2000):
            time_learning(shop, green, tests)
        run(shop, BINARY, "report", green, "--state", "../state")
        shutil.copytree(FIXTURES / "shop/after", shop, dirs_exist_ok=True)
        red = record(shop, "red")
        for tests in (7, 70, 700):
            report, _ = multiply(red, tests)
            elapsed = median_ms(lambda: run(shop, BINARY, "report", report, "--state", "../state"), 3)  # noqa: B023
            print(f"report on {tests * 4 // 7} failures with traces: {elapsed:.0f} ms")
        time_fix(shop, red)
        for elements in (50, 500, 5000):
            time_inspection(Path(scratch, str(elements)), elements)


main()
