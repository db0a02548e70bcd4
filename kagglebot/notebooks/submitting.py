"""Code competitions. A notebook's script stands where a file would, so it is queued, and sent once, as a file is."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from kagglebot.errors import InputError, KagglebotError, UnfitError
from kagglebot.finishing import Finished, combine_and_write
from kagglebot.hosts.base import Host, Upload
from kagglebot.hosts.kaggle import KaggleHost
from kagglebot.ledger.descriptions import hash_of
from kagglebot.ledger.records import Notebook, Status, Verdict
from kagglebot.notebooks.following import Notebooks
from kagglebot.notebooks.order import LEFT_OUT_FILE, SUBMISSION_FILE, Prediction, SettledMember, labels_hash
from kagglebot.notebooks.predicting import describe
from kagglebot.notebooks.script import needs_of, write_script
from kagglebot.progress import Note
from kagglebot.training.members import Trained
from kagglebot.training.planner import Planner
from kagglebot.venue import Venue
from kagglebot.workspace import write_atomically

SLOWDOWN = 4
"""For Kaggle's slower processors, and a hidden test set that is larger by an unknown amount."""
_LEAST_GPU_SECONDS = 600
_FEW_TEST_ROWS = 30
_PURPOSE = "submit"


def combine_and_write_script(venue: Venue, planner: Planner) -> Finished:
    pool, limit = planner.pool, venue.settings.notebook_hours * 3600
    if len((task := planner.trainer.runner.task).test_order) < _FEW_TEST_ROWS:
        venue.report(
            Note("So few test rows cannot show how test was set apart. If by time or group, set `folds` or `group`.")
        )
    while pool.found and _seconds(pool.trained) > limit:
        pool.found.pop(0)
    finished = combine_and_write(venue, planner)
    weights = zip(*(decider.rule.weights for decider in finished.deciders), strict=True)
    used = [member for member, own in zip(pool.trained, weights, strict=True) if any(own)]
    if (seconds := _seconds(used)) > limit:
        raise KagglebotError(
            f"On Kaggle the ensemble could take {seconds / 3600:.2g} hours, and a notebook has {limit / 3600:.2g}, so "
            f"none was pushed. Delete runs/{venue.competition.key} and give a smaller --budget, or, if the competition "
            "allows more, raise `notebook_hours` in kagglebot.toml."
        )
    members = [_settled(member) if member in used else None for member in pool.trained]
    work = Prediction(
        members=members,
        deciders=[describe(one) for one in finished.deciders],
        seconds=limit,
        labels_hash=labels_hash(task),
    )
    gpu = any(member.device != "cpu" for member in used)
    script = write_script(venue, task, work, [member.model for member in used], gpu, internet=False, seconds=limit)
    file = Path(finished.result.submission)
    write_atomically(file := file.with_stem(f"{file.stem[:-8]}{hash_of(script)[:8]}").with_suffix(".py"), script)
    return replace(finished, content=script, result=replace(finished.result, notebook=str(file)))


def _seconds(members: list[Trained]) -> float:
    return SLOWDOWN * sum(job.facts["seconds"] for member in members for job in member.results.values())


def _settled(member: Trained) -> SettledMember:
    card = member.card
    jobs = {"seed": card.lineage.seed, "folds": list(member.results), "refit_weight": card.refit_weight}
    return SettledMember(name=card.name, model=card.model, params=card.params, **jobs)


class CodeHost(KaggleHost):
    """To upload a script is to push it and see it through on the visible test set, which spends no submission."""

    def __init__(self, host: Host, notebooks: Notebooks) -> None:
        assert isinstance(host, KaggleHost)
        super().__init__(host.slug, host.folder, host.client)
        self._notebooks = notebooks

    def is_prepared(self, content: bytes) -> bool:
        return bool((notebook := self._pushed(content)) and notebook.status is Status.COMPLETE and not notebook.error)

    def prepare(self, content: bytes) -> None:
        needs, notebooks = needs_of(content), self._notebooks
        if needs is None or needs.competition != self.slug or needs.internet:
            raise InputError(
                f"{self.slug} takes submissions only from notebooks. `kagglebot run` writes one, as a .py file."
            )
        with notebooks.turn:
            if not (notebook := self._pushed(content)):
                if needs.gpu:
                    notebooks.kernels.need_gpu_time(_LEAST_GPU_SECONDS)
                notebook = notebooks.push(_PURPOSE, "", content, needs, needs.seconds)
        if notebook.status is Status.PENDING:
            left_out = notebooks.output(notebook, LEFT_OUT_FILE).decode()
            notebook = notebooks.finish(notebook, error=left_out if json.loads(left_out) else None)
        if notebook.error:
            raise UnfitError(json.loads(notebook.error))

    def upload(self, upload: Upload) -> str:
        self.prepare(upload.content)
        notebook = self._pushed(upload.content)
        assert notebook
        return f"{notebook.slug}/{notebook.version}"

    def submit(self, token: str, upload: Upload) -> Verdict:
        owner, name, version = token.split("/")
        notebook: dict[str, Any] = {"kernel_owner": owner, "kernel_slug": name, "kernel_version": int(version)}
        return self._create(
            "create_code_submission", "ApiCreateCodeSubmissionRequest", upload, file_name=SUBMISSION_FILE, **notebook
        )

    def _pushed(self, content: bytes) -> Notebook | None:
        same = [one for one in self._notebooks.recorded(_PURPOSE) if one.script_hash == hash_of(content)]
        return next((one for one in reversed(same) if one.status in (Status.PENDING, Status.COMPLETE)), None)
