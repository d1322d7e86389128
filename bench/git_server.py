"""`git http-backend` on loopback."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import ENVIRONMENT


class GitBackend(BaseHTTPRequestHandler):
    server: "GitServer"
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
        variables = ENVIRONMENT | request | {"GIT_PROJECT_ROOT": str(self.server.root), "GIT_HTTP_EXPORT_ALL": "1"}
        body = self.body()
        reply = subprocess.run(["git", "http-backend"], input=body, env=variables, capture_output=True, check=True)
        headers, _, content = reply.stdout.partition(b"\r\n\r\n")
        self.server.traffic.append(len(body) + len(content))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n%s\r\nContent-Length: %d\r\n\r\n%s" % (headers, len(content), content))

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, *_: object) -> None:
        pass


class GitServer(ThreadingHTTPServer):
    def __init__(self, root: Path) -> None:
        super().__init__(("127.0.0.1", 0), GitBackend)
        self.root = root
        # The bytes of each request with its answer.
        self.traffic: list[int] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def host(self, checkout: Path, name: str) -> None:
        """Makes a new repository with the checkout's `main` its `origin`."""
        git(self.root, "init", "-q", "--bare", "-b", "main", f"{name}.git")
        git(checkout, "push", "-q", str(self.root / f"{name}.git"), "main")
        git(checkout, "config", "remote.origin.url", f"http://127.0.0.1:{self.server_port}/{name}.git")


def git(folder: Path, *arguments: str) -> None:
    identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
    subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, check=True)
