#!/usr/bin/env python3
"""Scores `testmend report` on the labelled failures in fixtures/diagnosis, and prints the confusion table."""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures"
SET = FIXTURES / "diagnosis"
CATEGORIES = ["actual_bug", "ui_change", "test_outdated", "unstable", "miscellaneous"]
HIDES_A_BUG = {"ui_change", "test_outdated", "unstable"}


def record(folder: Path) -> None:
    """Runs the browser suite against the healthy application and against the broken one."""
    project = folder / "project"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(SET / "browser", project)
    shutil.copy(FIXTURES / "chromium.cjs", project)
    (project / "node_modules").symlink_to(FIXTURES / "node_modules")
    playwright = ["node_modules/.bin/playwright", "test", "--reporter=blob"]
    green = {**os.environ, "PLAYWRIGHT_BLOB_OUTPUT_DIR": str(folder / "green")}
    subprocess.run([*playwright, "--update-snapshots"], cwd=project, env=green, check=True, stdout=subprocess.DEVNULL)
    red = {**os.environ, "PLAYWRIGHT_BLOB_OUTPUT_DIR": str(folder / "red"), "BROKEN": "1"}
    subprocess.run(playwright, cwd=project, env=red, check=False, stdout=subprocess.DEVNULL)


def categories(tool: Path, folder: Path, *, with_baseline: bool) -> dict[str, str]:
    """The category that the tool gives each title."""
    found: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "result.json")
        state = str(Path(scratch, "state")) if with_baseline else "none"
        for reports in [folder / "green", folder / "red", SET / "reports"]:
            command = [str(tool), "report", str(reports), "--state", state, "--json", str(result), "--fail-on", "never"]
            subprocess.run(command, cwd=folder / "project", env={"PATH": os.environ["PATH"]}, check=True, capture_output=True)
            document = json.loads(result.read_text())
            found |= {test["title"].strip(): test["category"] for test in document["failures"] + document["flaky"]}
    return found


def score(name: str, found: dict[str, str]) -> bool:
    """Prints the table and the misses, and answers whether no bug was hidden."""
    with (SET / "labels.tsv").open() as file:
        labels = list(csv.DictReader(file, delimiter="\t"))
    # jest-junit puts the `describe` titles before the test's own.
    given = [next((found[title] for title in found if f" {title}".endswith(f" {label['title']}")), "none") for label in labels]
    pairs = Counter(zip((label["category"] for label in labels), given))
    right = sum(pairs[category, category] for category in CATEGORIES)
    hidden = sum(pairs["actual_bug", category] for category in HIDES_A_BUG)
    print(f"\n{name}: {right} of {len(labels)} right ({right / len(labels):.0%}); bugs hidden: {hidden}\n")
    print("| Label \\ given | " + " | ".join(f"`{category}`" for category in CATEGORIES) + " |")
    print("|---" * (len(CATEGORIES) + 1) + "|")
    for truth in CATEGORIES:
        print(f"| `{truth}` | " + " | ".join(str(pairs[truth, category]) for category in CATEGORIES) + " |")
    print()
    for label, category in zip(labels, given):
        if category != label["category"]:
            print(f"- {label['title']} ({label['kind']}): {category}, not {label['category']}")
    return hidden == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", type=Path, default=ROOT / "target/debug/testmend")
    parser.add_argument("--record", action="store_true", help="run the browser suite again, though a recording exists")
    arguments = parser.parse_args()
    # Outside the repository, so that testmend takes the recorded project for its workspace.
    folder = Path(tempfile.gettempdir(), f"testmend-diagnosis-{os.getuid()}")
    if arguments.record or not (folder / "red").exists():
        record(folder)
    tool = arguments.tool.resolve()
    safe = [
        score("After a green run", categories(tool, folder, with_baseline=True)),
        score("With no state", categories(tool, folder, with_baseline=False)),
    ]
    return 0 if all(safe) else 1


if __name__ == "__main__":
    sys.exit(main())
