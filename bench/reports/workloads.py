"""Seeded reports of any size, in the shapes that Surefire and Playwright write."""

import base64
import io
import json
import random
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FAILING = 0.02
CASES_PER_CLASS = 50
TESTS_PER_FILE = 50
STEPS_PER_TEST = 10
ROOT = "/home/runner/work/shop/shop/tests"
START_MS = 1_767_225_600_000
START = "2026-01-01T00:00:00.000Z"
Json = dict[str, object]


def junit(folder: Path, cases: int, files: int) -> int:
    """Writes the files and returns how many cases fail."""
    dice = random.Random(1)
    folder.mkdir()
    failed = 0
    for shard in range(1, files + 1):
        lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<testsuites>"]
        for first in range(0, cases // files, CASES_PER_CLASS):
            name = f"com.example.shop.part{shard}.Checkout{first}Test"
            numbers = range(first, min(first + CASES_PER_CLASS, cases // files))
            lines.append(f'  <testsuite name="{name}" tests="{len(numbers)}" timestamp="2026-01-01T00:00:00">')
            for number in numbers:
                case = f'    <testcase name="handlesOrderNumber{number}" classname="{name}" time="{dice.random():.3f}"'
                if dice.random() >= FAILING:
                    lines.append(f"{case}/>")
                    continue
                failed += 1
                message = f"expected:&lt;{dice.randrange(100)}&gt; but was:&lt;{dice.randrange(100, 200)}&gt;"
                frames = "".join(
                    f"\n\tat org.junit.Runner.step{depth}(Runner.java:{depth + 10})" for depth in range(12)
                )
                own = f"\n\tat {name}.handlesOrderNumber{number}(Checkout{first}Test.java:{number - first + 20})"
                failure = (
                    f'<failure message="{message}" type="java.lang.AssertionError">{message}{own}{frames}</failure>'
                )
                lines.append(f"{case}>\n      {failure}\n    </testcase>")
            lines.append("  </testsuite>")
        (folder / f"junit-{shard}.xml").write_text("\n".join([*lines, "</testsuites>\n"]))
    return failed


@dataclass
class Test:
    """A Playwright test and its only attempt."""

    id: str
    title: str
    file: str
    line: int
    duration: int
    error: str | None

    @property
    def status(self) -> str:
        return "failed" if self.error else "passed"

    @property
    def outcome(self) -> str:
        return "unexpected" if self.error else "expected"

    @property
    def location(self) -> Json:
        return {"file": self.file, "line": self.line, "column": 3}

    @property
    def errors(self) -> list[Json]:
        return (
            [{"message": self.error, "stack": f"{self.error}\n    at {ROOT}/{self.file}:{self.line}:9"}]
            if self.error
            else []
        )


Shard = dict[str, list[Test]]


def playwright_shards(tests: int, shards: int) -> list[Shard]:
    """Each shard's tests, by file."""
    dice = random.Random(1)
    made: list[Shard] = [{} for _ in range(shards)]
    for shard, files in enumerate(made, start=1):
        for number in range(tests // shards):
            file = f"part{shard}/order{number // TESTS_PER_FILE}.spec.ts"
            fails = dice.random() < FAILING
            error = (
                f"Error: expect(received).toBe(expected)\n\nExpected: {dice.randrange(100)}\nReceived: -1"
                if fails
                else None
            )
            test = Test(
                f"{dice.getrandbits(160):040x}",
                f"handles order {number}",
                file,
                number % TESTS_PER_FILE + 1,
                dice.randrange(3000),
                error,
            )
            files.setdefault(file, []).append(test)
    return made


def count_failures(shards: list[Shard]) -> int:
    return sum(test.error is not None for files in shards for tests in files.values() for test in tests)


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def step_title(step: int) -> str:
    return f"Click getByRole('button', {{ name: 'Step {step}' }})"


def config(shard: int, total: int) -> Json:
    settings: Json = {
        "configFile": "../playwright.config.ts",
        "globalTimeout": 0,
        "maxFailures": 0,
        "metadata": {},
        "rootDir": ROOT,
    }
    return settings | {"version": "1.66.1", "workers": 1, "shard": {"current": shard, "total": total}}


def blobs(folder: Path, tests: int, files: int) -> int:
    """Writes the blob reports and returns how many tests fail."""
    folder.mkdir()
    shards = playwright_shards(tests, files)
    for number, shard in enumerate(shards, start=1):
        with zipfile.ZipFile(folder / f"report-{number}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as blob:
            blob.writestr("report.jsonl", "\n".join(blob_lines(shard, number, files)) + "\n")
    return count_failures(shards)


def blob_lines(shard: Shard, number: int, total: int) -> Iterator[str]:
    def event(method: str, params: Json) -> str:
        return compact({"method": method, "params": params})

    def entry(test: Test) -> Json:
        return {
            "testId": test.id,
            "title": test.title,
            "location": test.location,
            "retries": 0,
            "tags": [],
            "repeatEachIndex": 0,
            "annotations": [],
        }

    settings = config(number, total)
    yield event(
        "onBlobReportMetadata",
        {"version": 2, "userAgent": "Playwright/1.66.1", "shard": settings["shard"], "pathSeparator": "/"},
    )
    yield event("onConfigure", {"config": settings})
    suites = [
        {"title": file, "location": {"file": file, "line": 0, "column": 0}, "entries": list(map(entry, tests))}
        for file, tests in shard.items()
    ]
    project: Json = {
        "name": "chromium",
        "outputDir": "../test-results",
        "testDir": "",
        "snapshotDir": "",
        "suites": suites,
    }
    lists: Json = {key: [] for key in ("testIgnore", "testMatch", "grep", "grepInvert", "dependencies")}
    yield event(
        "onProject",
        {"project": project | lists | {"metadata": {}, "repeatEach": 1, "retries": 0, "timeout": 30000, "use": {}}},
    )
    yield event("onBegin", {})

    # Steps are most of a blob, and filling in a pattern is much faster than encoding each.
    steps = []
    for step in range(STEPS_PER_TEST):
        ids: Json = {"testId": "<test>", "resultId": "<result>"}
        own: Json = {"id": f"<result>{step}"}
        location = {"file": "<file>", "line": step + 2, "column": 3}
        steps.append(
            event(
                "onStepBegin",
                ids
                | {
                    "step": own
                    | {"title": step_title(step), "category": "pw:api", "startTime": START_MS, "location": location}
                },
            )
        )
        steps.append(event("onStepEnd", ids | {"step": own | {"duration": 20 + step}}))
    pattern = "\n".join(steps)
    for test in (test for tests in shard.values() for test in tests):
        result = test.id[:32]
        yield event(
            "onTestBegin",
            {
                "testId": test.id,
                "result": {"id": result, "retry": 0, "workerIndex": 0, "parallelIndex": 0, "startTime": START_MS},
            },
        )
        yield pattern.replace("<test>", test.id).replace("<result>", result).replace("<file>", test.file)
        ended = {"id": result, "duration": test.duration, "status": test.status, "errors": test.errors}
        yield event(
            "onTestEnd",
            {
                "test": {"testId": test.id, "expectedStatus": "passed", "timeout": 30000, "annotations": []},
                "result": ended,
            },
        )
    status = "failed" if count_failures([shard]) else "passed"
    yield event("onEnd", {"result": {"status": status, "startTime": START_MS, "duration": 60000.5 + number}})


def attempt(test: Test) -> Json:
    """What the JSON and HTML reports both say about an attempt."""
    return {
        "workerIndex": 0,
        "status": test.status,
        "duration": test.duration,
        "errors": test.errors,
        "retry": 0,
        "startTime": START,
        "attachments": [],
    }


def json_reports(folder: Path, tests: int, files: int) -> int:
    """Writes the JSON reports, indented as Playwright does, and returns how many tests fail."""

    def spec(test: Test) -> Json:
        results = [attempt(test) | {"stdout": [], "stderr": [], "annotations": []}]
        run = {
            "timeout": 30000,
            "annotations": [],
            "expectedStatus": "passed",
            "projectName": "chromium",
            "results": results,
            "status": test.outcome,
        }
        return {"title": test.title, "ok": not test.error, "tags": [], "tests": [run], "id": test.id} | test.location

    folder.mkdir()
    shards = playwright_shards(tests, files)
    for number, shard in enumerate(shards, start=1):
        suites = [
            {"title": file, "file": file, "line": 0, "column": 0, "specs": list(map(spec, tests))}
            for file, tests in shard.items()
        ]
        report = {
            "config": config(number, files),
            "suites": suites,
            "errors": [],
            "stats": {"startTime": START, "duration": 60000.5 + number},
        }
        (folder / f"results-{number}.json").write_text(json.dumps(report, indent=2))
    return count_failures(shards)


def html_report(folder: Path, tests: int, _files: int) -> int:
    """Writes one HTML report for the whole run, as `merge-reports` does, and returns how many tests fail."""

    def summary(test: Test) -> Json:
        about: Json = {
            "testId": test.id,
            "title": test.title,
            "projectName": "chromium",
            "location": test.location,
            "duration": test.duration,
        }
        return about | {"annotations": [], "tags": [], "outcome": test.outcome, "path": [], "ok": not test.error}

    steps = compact(
        [
            {"title": step_title(step), "startTime": START, "duration": 20, "steps": [], "count": 1}
            for step in range(STEPS_PER_TEST)
        ]
    )
    [shard] = playwright_shards(tests, 1)
    index, data = [], io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, (file, own) in enumerate(shard.items()):
            names = {"fileId": f"{number:020x}", "fileName": file}
            details = [summary(test) | {"results": [attempt(test) | {"steps": "<steps>"}]} for test in own]
            archive.writestr(f"{number:020x}.json", compact({**names, "tests": details}).replace('"<steps>"', steps))
            index.append({**names, "tests": list(map(summary, own))})
        archive.writestr(
            "report.json", compact({"startTime": START_MS, "duration": 60000.5, "files": index, "errors": []})
        )
    folder.mkdir()
    address = f"data:application/zip;base64,{base64.b64encode(data.getvalue()).decode()}"
    page = f'<!DOCTYPE html>\n<html><title>Playwright Test Report</title></html>\n<template id="playwrightReportBase64">{address}</template>'
    (folder / "index.html").write_text(page)
    return count_failures([shard])
