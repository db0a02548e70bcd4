"""A stand-in for Kaggle on loopback. It speaks the wire format, enforces the daily limit and grades what it receives.

The official client has no setting for its address, so the server acts as the HTTP proxy for `http://localhost`.
To serve a competition by hand: python -m tests.stand_in SLUG DATA_FOLDER ANSWERS.csv
"""

import re
import shlex
import sys
from collections import defaultdict, deque
from http.server import ThreadingHTTPServer
from pathlib import Path
from threading import Event, Lock, Thread

from tests.stand_in_competition import RIVALS, Competition, rows_of, zipped
from tests.stand_in_notebooks import MOST_SOURCE_BYTES, Version
from tests.stand_in_wire import KEY, REFRESH_TOKEN, TOKEN, USERNAME, Handler, RefusalError

__all__ = [
    "KEY",
    "REFRESH_TOKEN",
    "RIVALS",
    "TOKEN",
    "USERNAME",
    "Competition",
    "RefusalError",
    "StandIn",
    "rows_of",
    "zipped",
]


class StandIn(ThreadingHTTPServer):
    """`faults[name]` queues what goes wrong with the next calls of a method, or of "PUT" or "GET".

    Before the call takes effect: a RefusalError, "drop", "stall" or "html".
    After it: "lose reply", "then stall", "then 500", "then 502", "then html", or a function to call instead.
    For one method: "pending" (GetSubmission), "scoring error" (CreateSubmission), a reply (SaveKernel),
    and "cut" (GET, DownloadLeaderboard).
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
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


if __name__ == "__main__":
    slug, folder, answers = sys.argv[1:]
    with StandIn() as server:
        server.competitions[slug] = Competition.from_folder(Path(folder), Path(answers))
        for variable, setting in {**server.environment, "KAGGLE_API_TOKEN": TOKEN}.items():
            print(f"export {variable}={shlex.quote(setting)}")  # noqa: T201
        print('export HOME="$(mktemp -d)"', flush=True)  # noqa: T201
        server.closing.wait()
