"""Seeded reports of any size, in the shapes that Surefire and Playwright write."""

import json
import random
import zipfile
from collections.abc import Iterator
from pathlib import Path

FAILING = 0.02
CASES_PER_CLASS = 50
STEPS_PER_TEST = 10
ROOT = "/home/runner/work/shop/shop/tests"
Event = tuple[str, dict[str, object]]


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
                frames = "".join(f"\n\tat org.junit.Runner.step{depth}(Runner.java:{depth + 10})" for depth in range(12))
                own = f"\n\tat {name}.handlesOrderNumber{number}(Checkout{first}Test.java:{number - first + 20})"
                failure = f'<failure message="{message}" type="java.lang.AssertionError">{message}{own}{frames}</failure>'
                lines.append(f"{case}>\n      {failure}\n    </testcase>")
            lines.append("  </testsuite>")
        (folder / f"junit-{shard}.xml").write_text("\n".join([*lines, "</testsuites>\n"]))
    return failed


def blobs(folder: Path, tests: int, files: int) -> int:
    """Writes the blob reports and returns how many tests fail."""
    dice = random.Random(1)
    folder.mkdir()
    failed = 0
    for shard in range(1, files + 1):
        failing = [dice.random() < FAILING for _ in range(tests // files)]
        failed += sum(failing)
        events = shard_events(shard, files, failing, dice)
        lines = (json.dumps({"method": method, "params": params}, separators=(",", ":")) for method, params in events)
        with zipfile.ZipFile(folder / f"report-{shard}.zip", "w", zipfile.ZIP_DEFLATED) as blob:
            blob.writestr("report.jsonl", "\n".join(lines) + "\n")
    return failed


def shard_events(shard: int, total: int, failing: list[bool], dice: random.Random) -> Iterator[Event]:
    def guid() -> str:
        return f"{dice.getrandbits(128):032x}"

    def at(number: int, line: int) -> dict[str, object]:
        return {"file": f"part{shard}/order{number // CASES_PER_CLASS}.spec.ts", "line": line, "column": 3}

    ids = [guid() for _ in failing]
    suites = [
        {
            "title": at(first, 0)["file"],
            "location": at(first, 0),
            "entries": [
                {"testId": ids[number], "title": f"handles order {number}", "location": at(number, number - first + 1)}
                | {"retries": 0, "tags": [], "repeatEachIndex": 0, "annotations": []}
                for number in range(first, min(first + CASES_PER_CLASS, len(ids)))
            ],
        }
        for first in range(0, len(ids), CASES_PER_CLASS)
    ]
    start = 1_767_225_600_000
    number_of_shard = {"current": shard, "total": total}
    yield "onBlobReportMetadata", {"version": 2, "userAgent": "Playwright/1.66.1", "shard": number_of_shard, "pathSeparator": "/"}
    config = {"configFile": "../playwright.config.ts", "globalTimeout": 0, "maxFailures": 0, "metadata": {}, "rootDir": ROOT}
    yield "onConfigure", {"config": config | {"version": "1.66.1", "workers": 1, "shard": number_of_shard}}
    project = {"name": "chromium", "outputDir": "../test-results", "testDir": "", "snapshotDir": "", "suites": suites}
    lists: dict[str, object] = {key: [] for key in ("testIgnore", "testMatch", "grep", "grepInvert", "dependencies")}
    yield "onProject", {"project": project | lists | {"metadata": {}, "repeatEach": 1, "retries": 0, "timeout": 30000, "use": {}}}
    yield "onBegin", {}
    for number, (test, fails) in enumerate(zip(ids, failing, strict=True)):
        result = guid()
        begun = {"id": result, "retry": 0, "workerIndex": 0, "parallelIndex": 0, "startTime": start + number}
        yield "onTestBegin", {"testId": test, "result": begun}
        for step in range(STEPS_PER_TEST):
            own, title = guid(), f"Click getByRole('button', {{ name: 'Step {step}' }})"
            details = {"id": own, "title": title, "category": "pw:api", "startTime": start + number, "location": at(number, step + 2)}
            yield "onStepBegin", {"testId": test, "resultId": result, "step": details}
            yield "onStepEnd", {"testId": test, "resultId": result, "step": {"id": own, "duration": dice.randrange(200)}}
        message = f"Error: expect(received).toBe(expected)\n\nExpected: {dice.randrange(100)}\nReceived: -1"
        errors = [{"message": message, "stack": f"{message}\n    at {ROOT}/{at(number, 0)['file']}:{number % CASES_PER_CLASS + 1}:9"}]
        ended = {"id": result, "duration": dice.randrange(3000), "status": "failed" if fails else "passed", "errors": errors if fails else []}
        yield "onTestEnd", {"test": {"testId": test, "expectedStatus": "passed", "timeout": 30000, "annotations": []}, "result": ended}
    yield "onEnd", {"result": {"status": "failed" if any(failing) else "passed", "startTime": start, "duration": 60000.5 + shard}}
