"""The stand-in's HTTP: credentials, storage, and the faults that a test has queued."""

import base64
import json
import re
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

USERNAME, KEY, TOKEN, REFRESH_TOKEN = "made-up-user", "made-up-key-4f2a", "KGAT_made_up_token", "made-up-refresh"


class RefusalError(Exception):
    def __init__(self, status, message, headers=None):
        self.status, self.message, self.headers = status, message, headers or {}


_AFTERWARDS = {
    "lose reply": "drop",
    "then stall": "stall",
    "then html": "html",
    "then 500": RefusalError(500, "Internal"),
    "then 502": RefusalError(502, "Bad gateway"),
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self._serve(self._last_segment, self._call)

    def do_PUT(self):
        self._serve("PUT", self._store)

    def do_GET(self):
        self._serve("GET", self._download)

    def log_message(self, *arguments):
        pass

    @property
    def _last_segment(self):
        return urlsplit(self.path).path.rsplit("/", 1)[-1]

    def _serve(self, name, action):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if len(body) < int(self.headers.get("Content-Length", 0)):
            return
        self.server.calls.append((name, self.headers))
        self.fault = self.server.faults[name].popleft() if self.server.faults[name] else None
        try:
            if not self._fail(self.fault):
                action(body)
        except RefusalError as refusal:
            self._json({"error": {"code": refusal.status, "message": refusal.message}}, refusal.status, refusal.headers)

    def _fail(self, fault):
        """Whether the fault has taken the reply's place."""
        if isinstance(fault, RefusalError):
            raise fault
        if fault == "stall":
            self.server.closing.wait()
        elif fault == "html":
            self._reply(200, b"<html>Down for maintenance</html>", {"Content-Type": "text/html"})
        return fault in ("stall", "html", "drop")

    def _call(self, body):
        method, request = self._last_segment, json.loads(body)
        basic = "Basic " + base64.b64encode(f"{USERNAME}:{KEY}".encode()).decode()
        if not method.endswith("Token") and self.headers.get("Authorization") not in (basic, f"Bearer {TOKEN}"):
            raise RefusalError(401, "Unauthorized")
        if method == "DownloadDataFiles":
            self.server.competition(request)
            self._reply(302, b"", {"Location": f"http://localhost/storage/{request['competitionName']}.zip?signed=1"})
        elif method == "DownloadLeaderboard":
            archive = self.server.competition(request, needs_rules=False).leaderboard(request["competitionName"])
            sent = archive[: len(archive) // 2] if self.fault == "cut" else archive
            self._reply(200, sent, {"Content-Type": "application/zip", "Content-Length": len(archive)})
        elif method == "DownloadDataset":
            if (name := f"{request['ownerSlug']}+{request['datasetSlug']}") not in self.server.datasets:
                raise RefusalError(403, "Permission 'datasets.get' was denied")
            self._reply(302, b"", {"Location": f"http://localhost/storage/{name}.zip?signed=1"})
        elif self.fault == "pending":
            self._json({"ref": request["ref"], "status": "PENDING"})
        else:
            with self.server.acting:
                answer = getattr(self.server, method)({**request, "fault": self.fault})
            if callable(self.fault):
                self.fault()
            elif not self._fail(_AFTERWARDS.get(str(self.fault))):
                self._json(answer)

    def _store(self, body):
        self.server.uploads[self._last_segment] = body
        self._reply(200, b"")

    def _download(self, body):
        name = self._last_segment.removesuffix(".zip")
        archive = self.server.datasets.get(name) or self.server.competitions[name].archive
        headers = {"Accept-Ranges": "bytes", "ETag": '"v1"', "Last-Modified": "Fri, 01 Jan 2027 12:00:00 GMT"}
        first = int(re.match(r"bytes=(\d+)-", self.headers.get("Range", "bytes=0-"))[1])
        if first:
            headers["Content-Range"] = f"bytes {first}-{len(archive) - 1}/{len(archive)}"
        rest = archive[first:]
        sent = rest[: len(rest) * 2 // 3] if self.fault == "cut" else rest
        self._reply(206 if first else 200, sent, {**headers, "Content-Length": len(rest)})

    def _json(self, value, status=200, headers=None):
        self._reply(status, json.dumps(value).encode(), {"Content-Type": "application/json", **(headers or {})})

    def _reply(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
