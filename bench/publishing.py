#!/usr/bin/env python3
"""Times publishing, remote state and `status` against `git http-backend` on loopback.

Usage: bench/publishing.py [BINARY]. The default is target/release/testmend; run scripts/setup first.
"""

import json
import shutil
import tempfile
from pathlib import Path

from git_server import GitServer, git
from harness import BINARY, FIXTURES, median_ms, project, record, run

SCRATCH = tempfile.TemporaryDirectory()
ROOT = Path(SCRATCH.name)


def time_publishing(shop: Path, red: Path, server: GitServer, files: int) -> None:
    for number in range(files):
        file = shop / f"packages/{number // 100}/module-{number}.ts"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"export const value{number} = {number};\n" * 20)
    git(shop, "add", "-A")
    git(shop, "commit", "-qm", f"Grow to {files} files")
    server.host(shop, str(files))
    fix = median_ms(lambda: run(shop, BINARY, "fix", red, "--state", "../state", "--no-verify", "--json", "../fix.json"), 1)
    git(shop, "checkout", "-q", ".")

    def timed(*arguments: str, runs: int) -> float:
        return median_ms(lambda: run(shop, BINARY, *arguments, TESTMEND_TOKEN="any-token-will-do"), runs)

    publish = ("run", "../fix.json", "--publish", "branch", "--json", "../run.json")
    first, again = timed(*publish, runs=1), timed(*publish, runs=3)
    if not json.loads((shop.parent / "run.json").read_text())["publication"]["deliveries"]:
        raise SystemExit(f"nothing was published: {(shop.parent / 'run.json').read_text()[-1500:]}")
    status = timed("status", runs=5)
    print(f"{files} files: fix --no-verify {fix:.0f} ms, publish {first:.0f} ms, again {again:.0f} ms, status {status:.0f} ms")


def main() -> None:
    server = GitServer(ROOT)
    shop = project(ROOT / "shop/repo", "shop/before")
    (shop / ".gitignore").write_text("node_modules\n")
    run(shop, BINARY, "report", record(shop, "green"), "--state", "../state")
    shutil.copytree(FIXTURES / "shop/after", shop, dirs_exist_ok=True)
    red = record(shop, "red")
    git(shop, "init", "-q", "-b", "main")
    for files in (500, 5000, 50_000):
        time_publishing(shop, red, server, files)


main()
