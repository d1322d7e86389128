#!/usr/bin/env python3
"""Times the action's two steps, up to the end of `testmend --version`, with a release mirror on loopback.

Usage: bench/action.py [BINARY]. The default is target/release/testmend.
"""

import functools
import hashlib
import shutil
import subprocess
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import BINARY, ENVIRONMENT, REPOSITORY, median_ms

RUNS = 11
ASSET = "testmend-x86_64-unknown-linux-musl"


class Mirror(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def serve_release(folder: Path) -> str:
    (folder / "v1").mkdir(parents=True)
    shutil.copy(BINARY, folder / "v1" / ASSET)
    (folder / "v1/SHA256SUMS").write_text(f"{hashlib.sha256(BINARY.read_bytes()).hexdigest()}  {ASSET}\n")
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Mirror, directory=str(folder)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def start_action(runner_temp: Path, releases: str, binary: str = "") -> None:
    output = runner_temp / "output"
    output.write_text("")
    runner = {"RUNNER_OS": "Linux", "RUNNER_ARCH": "X64", "RUNNER_TEMP": str(runner_temp), "GITHUB_OUTPUT": str(output)}
    runner |= {"GITHUB_ACTION_PATH": str(REPOSITORY), "ACTION_REF": "v1"}

    def step(name: str, **variables: str) -> None:
        script = REPOSITORY / "scripts/action" / name
        subprocess.run(["bash", script], env=ENVIRONMENT | runner | variables, stdout=subprocess.DEVNULL, check=True)

    step("install", BINARY=binary, RELEASES_URL=releases)
    installed = output.read_text().strip().removeprefix("binary=")
    step("start", ACTION_BINARY=installed, ACTION_COMMAND="--version", ACTION_ARGUMENTS="")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        releases = serve_release(scratch / "releases")
        download = f"Downloading and checking the release ({BINARY.stat().st_size >> 20} MiB)"
        rows = {
            "The binary by itself": lambda: subprocess.run([BINARY, "--version"], stdout=subprocess.DEVNULL, check=True),
            "With `binary`": lambda: start_action(scratch, releases, str(BINARY)),
            download: lambda: start_action(Path(tempfile.mkdtemp(dir=scratch)), releases),
            "A later step of the same job": lambda: start_action(scratch, releases),
        }
        print("| Start-up | Time |\n|---|---|")
        for row, work in rows.items():
            print(f"| {row} | {median_ms(work, RUNS):.0f} ms |")


main()
