"""Seeded schedules of commands, faults and crashes against the stand-in, and what must hold after each.

Every command is a real process, forked from one that has the libraries loaded, and a crash is a real SIGKILL.
Schedules are played in a process of their own: python -m tests.chaos SEED [SEED ...] prints each one's tally.
"""

import argparse
import json
import os
import random
import shutil
import signal
import sqlite3
import sys
import time
import traceback
from collections import Counter
from contextlib import closing, redirect_stdout, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import samples, stand_in, table_samples
from tests.stand_in import RefusalError

HARMS = (
    "duplicate submissions",
    "accepted submissions missing from the ledger",
    "hangs",
    "tracebacks",
    "damaged ledgers",
)
SETTINGS = "competition = 'toy'\nrequest_timeout = 0.5\nretry_pause = 0.005\nscore_timeout = 0.2\nlist_lag = 0.8\n"
PENALTIES = (300, 30, 1)
LONGEST_LAG = 0.3
HANG_SECONDS = 60
CRASHED = 70

_ANYWHERE = [
    "drop",
    "stall",
    "html",
    RefusalError(429, "Too many requests"),
    RefusalError(500, "Internal"),
    RefusalError(503, "Unavailable"),
]
FAULTS = {
    **dict.fromkeys(("IntrospectToken", "GetCompetition", "GetSubmissionLimits", "ListSubmissions"), _ANYWHERE),
    **dict.fromkeys(("DownloadDataFiles", "StartSubmissionUpload"), _ANYWHERE),
    "GET": [*_ANYWHERE, "cut", "cut"],
    "PUT": [*_ANYWHERE, RefusalError(403, "Forbidden")],
    "GetSubmission": [*_ANYWHERE, "pending", RefusalError(404, "NotFound")],
    "CreateSubmission": [*_ANYWHERE, "lose reply", "then stall", "then 500", "then 502", "then html", "scoring error"],
}
KILL_POINTS = ["CreateSubmission"] * 3 + ["StartSubmissionUpload", "GetSubmission", "ListSubmissions"]


class Schedule:
    def __init__(self, seed, server, files, place, small_disk):
        self.random, self.server, self.small_disk = random.Random(seed), server, small_disk
        self.competition = stand_in.Competition.from_folder(files, files / "solution.csv")
        self.competition.daily_limit = self.random.choice([1, 2, 5, 5])
        server.competitions["toy"] = self.competition
        self.files, self.logs, self.workspace = files, place, (small_disk or place) / "workspace"
        self.tally, self.children = Counter(), []

    def play(self):
        self._fresh_machine()
        for _ in range(self.random.randint(3, 5)):
            self._between_commands()
            self._troubled_command()
            self.tally["damaged ledgers"] += not self._ledger_is_sound()
        self._judge()
        shutil.rmtree(self.workspace)
        return self.tally

    def _fresh_machine(self):
        shutil.rmtree(self.workspace, ignore_errors=True)
        self.workspace.mkdir()
        (self.workspace / "kagglebot.toml").write_text(SETTINGS)
        for penalty in PENALTIES:
            (self.workspace / f"{penalty}.toml").write_text(table_samples.LINEAR_RECIPE.format(penalty))

    def _between_commands(self):
        match self.random.choice(["nothing"] * 4 + ["new day", "teammate", "lost workspace"]):
            case "new day":
                self.competition.next_day()
            case "teammate":
                with self.server.acting:
                    content = (self.files / "sample_submission.csv").read_bytes()
                    self.competition.accept(self.server.next_ref(), content, "by hand", author="teammate")
            case "lost workspace":
                self.tally["lost workspaces"] += 1
                self._fresh_machine()

    def _troubled_command(self):
        pick = self.random.choice
        self.competition.list_lag = pick([0, 0, LONGEST_LAG])
        for method in self.random.sample([*FAULTS, *["CreateSubmission"] * 4], self.random.randint(0, 3)):
            self.server.faults[method].extend([pick(FAULTS[method])] * pick([1, 1, 2, 5]))
        trouble = pick(
            ["none"] * 2 + ["kill at a call", "kill at a time", "two at once"] + ["full disk"] * bool(self.small_disk)
        )
        self.children = []
        if trouble == "kill at a call":
            self.server.faults[pick(KILL_POINTS)].append(self._kill)
        queued, command = sum(map(len, self.server.faults.values())), self._command()
        if trouble == "full disk" and self.random.random() < 0.5:
            self._fill_disk()
        elif trouble == "full disk":
            self.server.faults["CreateSubmission"].appendleft(self._fill_disk)
        for arguments in [command, pick([command, self._command()])] if trouble == "two at once" else [command]:
            self._start(arguments)
        if trouble == "kill at a time":
            time.sleep(self.random.uniform(0, 0.3))
            self._kill()
        self._wait()
        self.tally["faults served"] += max(queued - sum(map(len, self.server.faults.values())), 0)
        self.server.faults.clear()
        if self.small_disk:
            (self.small_disk / "filler").unlink(missing_ok=True)

    def _command(self):
        run = ["run", "--recipe", f"{self.random.choice(PENALTIES)}.toml"]
        submit = ["submit", str(self.files / "solution.csv")]
        return self.random.choice([run, run, [*run, "--if-better"], submit, submit, ["sync"]])

    def _start(self, arguments):
        log = self.logs / f"{self.tally['commands']}.log"
        self.tally["commands"] += 1
        if pid := os.fork():
            self.children.append((pid, log))
        else:
            _be_the_command(arguments, self.workspace, log, self.server)

    def _kill(self):
        for pid, _ in self.children:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def _fill_disk(self):
        self.tally["full disks"] += 1
        with suppress(OSError), (self.small_disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(65536))

    def _wait(self):
        for pid, log in self.children:
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            hung, crashed = status == -signal.SIGALRM, "Traceback" in (text := log.read_text() if log.exists() else "")
            crashed = crashed or status not in (0, 1, 2, -signal.SIGKILL, -signal.SIGALRM)
            self.tally.update({"kills": status == -signal.SIGKILL, "hangs": hung, "tracebacks": crashed})
            if hung or crashed:
                sys.stderr.write(text)
        self.children = []

    def _ledger_is_sound(self):
        try:
            return self._query("PRAGMA integrity_check") in ([], [("ok",)])
        except sqlite3.DatabaseError:
            return False

    def _query(self, question):
        if not (path := self.workspace / "submissions" / "ledger.db").exists():
            return []
        with closing(sqlite3.connect(path)) as database:
            return database.execute(question).fetchall()

    def _judge(self):
        """After one undisturbed `sync`, the ledger must agree with all that the stand-in accepted."""
        accepted = self.competition.submissions
        while len(self.competition.listed()) < len(accepted):
            time.sleep(0.02)
        self._start(["sync"])
        self._wait()
        rows = self._query("SELECT ref, status, public_score FROM submissions WHERE ref") if accepted else []
        wanted = [
            (one["ref"], one["status"].lower(), float(one["publicScore"]) if one.get("publicScore") else None)
            for one in accepted
        ]
        ours = [one["content"] for one in accepted if one["submittedBy"] == stand_in.USERNAME]
        self.tally["accepted submissions"] += len(accepted)
        self.tally["duplicate submissions"] += len(ours) - len(set(ours))
        self.tally["accepted submissions missing from the ledger"] += len(set(wanted) - set(rows))
        self.tally["damaged ledgers"] += len(rows) > len({ref for ref, _, _ in rows})


def _be_the_command(arguments, workspace, log, server):
    import kagglebot
    from kagglebot.cli.app import main

    status = CRASHED
    try:
        server.socket.close()
        signal.alarm(HANG_SECONDS)
        os.chdir(workspace)
        sys.stdout = sys.stderr = log.open("w", buffering=1)
        sys.argv, kagglebot.IMPORTED_AT = ["kagglebot", *arguments], time.monotonic()
        main()
    except SystemExit as stop:
        status = stop.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def _load_libraries():
    """With no credentials yet, so that importing the client calls nothing."""
    with redirect_stdout(None):
        import kaggle  # noqa: F401
    import rich.table  # noqa: F401
    import sklearn.linear_model
    import sklearn.model_selection  # noqa: F401

    import kagglebot.cli.app
    import kagglebot.cli.progress
    import kagglebot.hosts.kaggle
    import kagglebot.models.tables.linear
    import kagglebot.pipeline
    import kagglebot.task.understand  # noqa: F401


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="+", type=int)
    parser.add_argument("--small-disk", type=Path, help="an empty folder on a small file system, which is filled")
    given = parser.parse_args()
    with TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith(("KAGGLE", "VERBOSE", "XDG_CONFIG"))]:
            del os.environ[name]
        os.environ.update(HOME=home, KAGGLE_API_ENVIRONMENT="LOCALHOST")
        _load_libraries()
        table, signal_ = table_samples.rows(150)
        files = samples.write(Path(home, "toy"), table_samples.files(table, table_samples.classes(signal_, [0, 1, 2])))
        for seed in given.seeds:
            with stand_in.StandIn() as server, TemporaryDirectory() as place:
                os.environ.update(server.environment, KAGGLE_API_TOKEN=stand_in.TOKEN)
                tally = Schedule(seed, server, files, Path(place), given.small_disk).play()
            sys.stdout.write(json.dumps({"seed": seed, **tally}) + "\n")
            sys.stdout.flush()


if __name__ == "__main__":
    main()
