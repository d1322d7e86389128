"""What the benchmarks of healing and publishing share."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
FIXTURES = REPOSITORY / "fixtures"
BINARY = Path(sys.argv[1] if len(sys.argv) > 1 else REPOSITORY / "target/release/testmend").resolve()
ENVIRONMENT = {name: os.environ[name] for name in ("PATH", "HOME", "CHROMIUM") if name in os.environ}


def run(folder: Path, *command: str | Path, **variables: str) -> None:
    subprocess.run(command, cwd=folder, env=ENVIRONMENT | variables, capture_output=True, check=False)


def median_ms(work: Callable[[], object], runs: int = 5) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return (time.perf_counter() - start) * 1000

    return statistics.median(once() for _ in range(runs))


def project(folder: Path, fixture: str) -> Path:
    shutil.copytree(FIXTURES / fixture, folder)
    shutil.copy(FIXTURES / "chromium.cjs", folder)
    shutil.copy(FIXTURES / "package.json", folder)
    (folder / "node_modules").symlink_to(FIXTURES / "node_modules")
    return folder


def record(folder: Path, name: str, *arguments: str) -> Path:
    """Runs the suite, and answers its JSON report."""
    report = folder.parent / f"{name}.json"
    output = f"--output={folder.parent / name}"
    command = ("node_modules/.bin/playwright", "test", "--reporter=json", "--trace=on", output, *arguments)
    run(folder, *command, PLAYWRIGHT_JSON_OUTPUT_FILE=str(report))
    return report
