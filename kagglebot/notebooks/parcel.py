"""The members that a notebook hands back: arrays and JSON, which are checked here before they are stored."""

import io
from typing import Any

import numpy as np
from pydantic import BaseModel

from kagglebot.arrays import Array
from kagglebot.errors import KagglebotError, first_line
from kagglebot.task.task import Task
from kagglebot.training.members import Card, Member
from kagglebot.training.planner import Delivery, Planner
from kagglebot.training.shelf import Shelf
from kagglebot.training.store import Job, JobResult, Store, key_of


class _PackedJob(BaseModel):
    description: dict[str, Any]
    facts: dict[str, Any]


class _Contents(BaseModel):
    members: list[tuple[Card, dict[int, _PackedJob]]]
    left_out: dict[str, str]
    draws: int


def pack(planner: Planner) -> bytes:
    arrays: dict[str, Any] = {}
    members, data_hash = [], planner.trainer.runner.task.data_hash
    for place, member in enumerate(planner.pool.trained):
        jobs = {}
        for fold, result in member.results.items():
            description = Job(member.model, member.card.lineage.seed, fold, data_hash).describe()
            jobs[fold] = _PackedJob(description=description, facts=result.facts)
            arrays |= {f"{place} {fold} validation": result.validation, f"{place} {fold} test": result.test}
        members.append((member.card, jobs))
    contents = _Contents(members=members, left_out=planner.left_out, draws=planner.trainer.shelf.notebook.draws)
    np.savez(packed := io.BytesIO(), contents=contents.model_dump_json(), **arrays)
    return packed.getvalue()


def unpack(content: bytes, task: Task, shelf: Shelf, device: str) -> Delivery:
    """`device` is what the notebook was asked for, so that a member is not taken to be waiting for a GPU."""
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as packed:
            contents = _Contents.model_validate_json(str(packed["contents"]))
            results = [
                {fold: _result(packed, f"{place} {fold}", job, task, fold) for fold, job in jobs.items()}
                for place, (_, jobs) in enumerate(contents.members)
            ]
    except Exception as error:  # damage surfaces as whatever the zip, array or JSON reader trips on
        raise KagglebotError(f"Its members cannot be read ({first_line(error)}).") from None
    ids = set()
    for (card, jobs), own in zip(contents.members, results, strict=True):
        # One that was cut short must not pass for its whole schedule, and is trained again when it can be.
        cut = {"cut": True} if any(job.facts.get("cut_at") is not None for job in jobs.values()) else {}
        changes = {
            "id": key_of([card.lineage.origin, card.lineage.seed, card.params | cut]),
            "jobs": {fold: Store(shelf.folder).save(jobs[fold].description | cut, one) for fold, one in own.items()},
            "lineage": card.lineage.model_copy(update={"allowance": 0} if cut else {}),
            "run_device": device,
        }
        shelf.put(member := Member(card.model_copy(update=changes), own, reused=False))
        ids.add(member.card.id)
    shelf.notebook.draws = max(shelf.notebook.draws, contents.draws)
    shelf.save_notebook()
    return Delivery(ids, contents.left_out)


def _result(packed: Any, name: str, job: _PackedJob, task: Task, fold: int) -> JobResult:
    def checked(array: Array, rows: int) -> Array:
        if array.shape != (rows, task.output_slices[-1].stop) or not np.isfinite(array).all():
            raise ValueError("predictions have the wrong shape, or are not finite")
        return array.astype(np.float32)

    validation = checked(packed[f"{name} validation"], int((task.split.folds == fold).sum()))
    return JobResult(validation, checked(packed[f"{name} test"], len(task.test_order)), job.facts | {"cut_at": None})
