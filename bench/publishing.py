#!/usr/bin/env python3
"""Times publishing, remote state and `status` against `git http-backend` on loopback.

Usage: bench/publishing.py [BINARY]. The default is target/release/testmend; run scripts/setup first.
"""

import json
import shutil
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import BINARY, ENVIRONMENT, FIXTURES, median_ms, project, record, run

SCRATCH = tempfile.TemporaryDirectory()
ROOT = Path(SCRATCH.name)


class GitBackend(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def body(self) -> bytes:
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        request = {"REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query}
        request |= {"CONTENT_TYPE": self.headers.get("Content-Type", ""), "REMOTE_USER": "bench"}
        variables = ENVIRONMENT | request | {"GIT_PROJECT_ROOT": str(ROOT), "GIT_HTTP_EXPORT_ALL": "1"}
        reply = subprocess.run(["git", "http-backend"], input=self.body(), env=variables, capture_output=True, check=True)
        headers, _, content = reply.stdout.partition(b"\r\n\r\n")
        self.wfile.write(b"HTTP/1.1 200 OK\r\n%s\r\nContent-Length: %d\r\n\r\n%s" % (headers, len(content), content))

    def do_POST(self) -> None:
        self.do_GET()


def git(folder: Path, *arguments: str) -> None:
    identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
    subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, check=True)


def time_publishing(shop: Path, red: Path, port: int, files: int) -> None:
    for number in range(files):
        file = shop / f"packages/{number // 100}/module-{number}.ts"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"export const value{number} = {number};\n" * 20)
    git(shop, "add", "-A")
    git(shop, "commit", "-qm", f"Grow to {files} files")
    git(ROOT, "init", "-q", "--bare", "-b", "main", f"{files}.git")
    git(shop, "push", "-q", str(ROOT / f"{files}.git"), "main")
    git(shop, "config", "remote.origin.url", f"http://127.0.0.1:{port}/{files}.git")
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
    GitBackend.log_message = lambda *_: None  # type: ignore[method-assign]
    server = ThreadingHTTPServer(("127.0.0.1", 0), GitBackend)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    shop = project(ROOT / "shop/repo", "shop/before")
    (shop / ".gitignore").write_text("node_modules\n")
    run(shop, BINARY, "report", record(shop, "green"), "--state", "../state")
    shutil.copytree(FIXTURES / "shop/after", shop, dirs_exist_ok=True)
    red = record(shop, "red")
    git(shop, "init", "-q", "-b", "main")
    for files in (500, 5000, 50_000):
        time_publishing(shop, red, server.server_port, files)


main()
