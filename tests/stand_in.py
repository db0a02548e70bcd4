"""A stand-in for Kaggle on loopback. It speaks the wire format, enforces the daily limit and grades what it receives.

The official client has no setting for its address, so the server acts as the HTTP proxy for `http://localhost`.
To serve a competition by hand: python -m tests.stand_in SLUG DATA_FOLDER ANSWERS.csv
"""

import base64
import csv
import io
import json
import re
import shlex
import sys
import time
import zipfile
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Lock, Thread
from urllib.parse import urlsplit

from tests.stand_in_notebooks import MOST_SOURCE_BYTES, Version

USERNAME, KEY, TOKEN, REFRESH_TOKEN = "made-up-user", "made-up-key-4f2a", "KGAT_made_up_token", "made-up-refresh"
RIVALS = (0.9999, 0.99, 0.9, 0.5)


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


@dataclass
class Competition:
    archive: bytes
    answers: list[list[str]]
    metric: str = "Categorization Accuracy"
    daily_limit: int = 5
    rules_accepted: bool = True
    notebooks_only: bool = False
    disabled: bool = False
    deadline: str = "2100-01-01T00:00:00Z"
    list_lag: float = 0
    """Seconds for which a new submission is missing from the list. It is pending, and counted, meanwhile."""
    submissions: list[dict] = field(default_factory=list)
    before_today: int = 0
    hidden_archive: bytes | None = None
    """What a submitted notebook is rerun on. `answers` are for its test rows."""
    rivals: tuple[float, ...] = RIVALS
    leaderboard_file: bytes | None = None
    """Served in place of the one made from `rivals` and the team's best score."""

    @classmethod
    def from_folder(cls, folder, answers):
        files = {path.name: path.read_bytes() for path in sorted(folder.iterdir()) if path != answers}
        return cls(zipped(files), rows_of(answers.read_bytes()))

    def grade(self, content):
        header, *rows = rows_of(content)
        given, expected = {row[0]: row[-1] for row in rows}, dict(self.answers[1:])
        if header[0] != self.answers[0][0]:
            return {"status": "ERROR", "errorDescription": f"ID column {self.answers[0][0]} not found in submission"}
        if len(rows) != len(expected) or given.keys() != expected.keys():
            return {"status": "ERROR", "errorDescription": f"Submission must have {len(expected)} rows"}
        right = sum(given[one] == label for one, label in expected.items())
        return {"status": "COMPLETE", "publicScore": f"{right / len(expected):.5f}", "privateScore": ""}

    def accept(self, ref, content, description="", name="submission.csv", author=USERNAME):
        date = datetime.now(UTC).isoformat().replace("+00:00", "Z")
        facts = {"ref": ref, "date": date, "description": description, "fileName": name, "submittedBy": author}
        hidden = {"listedAt": time.monotonic() + self.list_lag, "content": content.decode()}
        self.submissions.append({**facts, **hidden, "totalBytes": len(content), **self.grade(content)})

    def next_day(self):
        self.before_today = len(self.submissions)

    def listed(self):
        return [one for one in self.submissions if one["listedAt"] <= time.monotonic()]

    def counted(self, first=0):
        return sum(one["status"] != "ERROR" or one["listedAt"] > time.monotonic() for one in self.submissions[first:])

    def rank(self):
        return next((1 + sum(rival > best for rival in self.rivals) for best in self._best()), 0)

    def leaderboard(self, slug):
        text = "\ufeffRank,TeamId,TeamName,LastSubmissionDate,Score,SubmissionCount,TeamMemberUserNames\n"
        for rank, score in enumerate(sorted([*self.rivals, *self._best()], reverse=True), 1):
            text += f'{rank},{7000 + rank},"Team, no. {rank}",2027-01-01 12:00:00,{score:.5f},3,member{rank}\n'
        return self.leaderboard_file or zipped({f"{slug}-publicleaderboard-2027-01-01T12:00:59.csv": text})

    def _best(self):
        """The team's best score, if it has one."""
        return sorted(float(one["publicScore"]) for one in self.submissions if one["status"] == "COMPLETE")[-1:]


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def rows_of(content):
    return [row for row in csv.reader(io.StringIO(content.decode("utf-8-sig"))) if row]


class StandIn(ThreadingHTTPServer):
    """`faults[name]` queues what goes wrong with the next calls of a method, or of "PUT" or "GET".

    Before the call takes effect: a RefusalError, "drop", "stall" or "html".
    After it: "lose reply", "then stall", "then 500", "then 502", "then html", or a function to call instead.
    For one method: "pending" (GetSubmission), "scoring error" (CreateSubmission), a reply (SaveKernel),
    and "cut" (GET, DownloadLeaderboard).
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.competitions = {}
        self.datasets = {}
        self.faults = defaultdict(deque)
        self.calls = []
        self.uploads = {}
        self.file_names = {}
        self.notebooks = defaultdict(list)
        self.absent_modules = []
        self.gpu_seconds_left = 30 * 3600
        self.notebooks_may_start = Event()
        self.notebooks_may_start.set()
        self.acting = Lock()
        self.closing = Event()

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a client that was killed, or gave up
            super().handle_error(request, client_address)

    @property
    def environment(self):
        proxy = f"http://127.0.0.1:{self.server_port}"
        proxies = dict.fromkeys(("HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"), proxy)
        return {"KAGGLE_API_ENVIRONMENT": "LOCALHOST", **proxies, "NO_PROXY": "", "no_proxy": ""}

    def headers_of(self, name):
        return [headers for called, headers in self.calls if called == name]

    def competition(self, request, needs_rules=True):
        competition = self.competitions.get(request["competitionName"])
        if competition is None:
            raise RefusalError(403, "Permission 'competitions.participate' was denied")
        if needs_rules and not competition.rules_accepted:
            raise RefusalError(403, "You must accept the rules for this competition to perform this action.")
        return competition

    def next_ref(self):
        return 1001 + sum(len(one.submissions) for one in self.competitions.values())

    def IntrospectToken(self, request):
        return {"active": request["token"] == TOKEN, "username": USERNAME}

    def GenerateAccessToken(self, request):
        if request["refreshToken"] != REFRESH_TOKEN:
            raise RefusalError(401, "Unauthorized")
        return {"token": TOKEN, "expiresIn": 43200}

    def GetCompetition(self, request):
        competition = self.competition(request, needs_rules=False)
        return {
            "ref": f"https://www.kaggle.com/competitions/{request['competitionName']}",
            "evaluationMetric": competition.metric,
            "maxDailySubmissions": competition.daily_limit,
            "isKernelsSubmissionsOnly": competition.notebooks_only,
            "userHasEntered": competition.rules_accepted,
            "submissionsDisabled": competition.disabled,
            "deadline": competition.deadline,
            "teamCount": len(competition.rivals) + 1,
            "userRank": competition.rank(),
        }

    def GetSubmissionLimits(self, request):
        competition = self.competition(request)
        if not competition.submissions:
            return {}  # as before the user has a team
        today = competition.counted(competition.before_today)
        left = max(competition.daily_limit - today, 0)
        return {"numToday": today, "numTotal": competition.counted(), "numAllowedNow": left}

    def StartSubmissionUpload(self, request):
        self.competition(request)
        token = f"blob-{len(self.uploads)}"
        self.uploads[token], self.file_names[token] = None, request["fileName"]
        return {"token": token, "createUrl": f"http://localhost/uploads/{token}"}

    def with_quota(self, request):
        competition = self.competition(request)
        if competition.counted(competition.before_today) >= competition.daily_limit:
            raise RefusalError(
                400,
                f"Submission not allowed: Your team has used its daily Submission allowance "
                f"({competition.daily_limit}) today, please try again tomorrow UTC (13 hours from now).",
            )
        return competition

    def CreateSubmission(self, request):
        competition = self.with_quota(request)
        if competition.notebooks_only:
            raise RefusalError(400, "Submission not allowed: This competition only accepts Submissions from Notebooks.")
        token, ref = request["blobFileTokens"], self.next_ref()
        competition.accept(ref, self.uploads[token], request["submissionDescription"], self.file_names[token])
        if request.get("fault") == "scoring error":
            failure = {"status": "ERROR", "errorDescription": "Evaluation metric raised an unexpected error"}
            competition.submissions[-1] |= {**failure, "publicScore": ""}
        return {"message": "Successfully submitted", "ref": ref}

    def version(self, owner, slug, number):
        versions = self.notebooks.get(f"{owner}/{slug}", [])
        if not 0 < int(str(number).removeprefix("v")) <= len(versions):
            raise RefusalError(403, "Permission 'kernels.get' was denied")
        return versions[int(str(number).removeprefix("v")) - 1]

    def execute(self, version, hidden=False):
        self.notebooks_may_start.wait()
        sources = version.request
        mounts = {
            f"datasets/{name}": self.datasets[name.replace("/", "+")] for name in sources.get("datasetDataSources", [])
        }
        for slug in sources["competitionDataSources"]:
            mounts[f"competitions/{slug}"] = (hidden and self.competitions[slug].hidden_archive) or self.competitions[
                slug
            ].archive
        proxies = {name: value for name, value in self.environment.items() if "proxy" in name.lower()}
        version.run(mounts, self.absent_modules, proxies)

    def SaveKernel(self, request):
        if len(request["text"].encode()) >= MOST_SOURCE_BYTES:
            raise RefusalError(400, "The kernel source must be less than 1 megabytes in size.")
        if request["slug"] != f"{USERNAME}/{request['newTitle']}" or not re.fullmatch(
            r"[a-z0-9-]{6,50}", request["newTitle"]
        ):
            return {"error": "Your kernel title does not resolve to the specified id."}
        if request.get("enableGpu") and not self.gpu_seconds_left:
            return {"error": "Maximum weekly GPU quota of 30.00 hours reached."}
        if isinstance(request["fault"], dict):
            return request["fault"]
        self.notebooks[request["slug"]].append(version := Version(request))
        Thread(target=self.execute, args=(version,), daemon=True).start()
        return {"ref": request["slug"], "versionNumber": len(self.notebooks[request["slug"]])}

    def GetKernel(self, request):
        count = len(self.notebooks.get(f"{request['userName']}/{request['kernelSlug']}", []))
        latest = self.version(request["userName"], request["kernelSlug"], count)
        return {"metadata": {"currentVersionNumber": count}, "blob": {"source": latest.request["text"]}}

    def GetKernelSessionStatus(self, request):
        return {"status": self.version(request["userName"], request["kernelSlug"], request["versionLabel"]).status}

    def ListKernelSessionOutput(self, request):
        """A file to a page, so that paging is needed."""
        version = self.version(request["userName"], request["kernelSlug"], request["versionLabel"])
        first, files = int(request.get("pageToken") or 0), []
        for name in sorted(version.files, reverse=True)[first : first + 1]:
            self.datasets[stored := f"output-{len(self.datasets)}"] = version.files[name]
            files.append({"fileName": name, "url": f"http://localhost/storage/{stored}"})
        return {"files": files, "log": version.log, "nextPageToken": str(first + 1) * (first + 1 < len(version.files))}

    def GetAcceleratorQuotaStatistics(self, request):
        quota = {"totalTimeAllowed": "108000.0s", "timeUsed": f"{108000 - self.gpu_seconds_left}.0s"}
        return {"gpuQuota": quota, "quotaRefreshTime": "2100-01-02T00:00:00Z"}

    def CreateCodeSubmission(self, request):
        competition = self.with_quota(request)
        version = self.version(request["kernelOwner"], request["kernelSlug"], request["kernelVersion"])
        if (
            version.status != "COMPLETE"
            or version.request.get("enableInternet")
            or request["fileName"] not in version.files
        ):
            raise RefusalError(
                400, "Submission not allowed: the notebook must be complete, offline, and write the file."
            )
        competition.accept(self.next_ref(), version.files[request["fileName"]], request["submissionDescription"])
        submission = competition.submissions[-1]
        submission |= {
            "status": "PENDING",
            "publicScore": "",
            "errorDescription": "",
            "notebook": version.request["slug"],
        }

        def rerun():
            self.execute(again := Version(version.request), hidden=True)
            failure = {"status": "ERROR", "errorDescription": f"Notebook Threw Exception {again.log[-900:]}"}
            content = again.files.get(request["fileName"])
            submission.update({"content": content.decode(), **competition.grade(content)} if content else failure)

        Thread(target=rerun, daemon=True).start()
        return {"message": "Successfully submitted", "ref": submission["ref"]}

    def GetSubmission(self, request):
        for competition in self.competitions.values():
            for submission in competition.submissions:
                if submission["ref"] == request["ref"]:
                    return submission if submission in competition.listed() else {"ref": request["ref"]}
        raise RefusalError(404, "NotFound")

    def ListSubmissions(self, request):
        newest_first = self.competition(request).listed()[::-1]
        first = int(request.get("pageToken") or 0)
        more = first + 20 < len(newest_first)
        return {"submissions": newest_first[first : first + 20], "nextPageToken": str(first + 20) if more else ""}


class _Handler(BaseHTTPRequestHandler):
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


if __name__ == "__main__":
    slug, folder, answers = sys.argv[1:]
    with StandIn() as server:
        server.competitions[slug] = Competition.from_folder(Path(folder), Path(answers))
        for variable, setting in {**server.environment, "KAGGLE_API_TOKEN": TOKEN}.items():
            print(f"export {variable}={shlex.quote(setting)}")  # noqa: T201
        print('export HOME="$(mktemp -d)"', flush=True)  # noqa: T201
        server.closing.wait()
