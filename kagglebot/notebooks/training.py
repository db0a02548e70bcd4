"""`run --on kaggle`: having a notebook train a recipe, and bringing its members into the store."""

from kagglebot.errors import InputError, KagglebotError, NotebookError
from kagglebot.ledger.records import Notebook, Status
from kagglebot.models.pretrained.base import Pretrained
from kagglebot.notebooks import parcel
from kagglebot.notebooks.following import Notebooks
from kagglebot.notebooks.order import MEMBERS_FILE, OrderedEntry, Training, rows_hash
from kagglebot.notebooks.script import needs_of, write_script
from kagglebot.progress import Note
from kagglebot.training.planner import Delivery, Planner
from kagglebot.training.store import key_of
from kagglebot.venue import Venue

MOST_BUDGET = 10 * 3600
"""A session lasts 12 hours."""
_SECONDS_TO_UNPACK = 3000
_PURPOSE = "train"


def train_in_notebook(venue: Venue, planner: Planner) -> Delivery:
    notebooks, task = venue.notebooks, planner.trainer.runner.task
    venue.host.deadline()  # fails on bad credentials, which must not pass for a lost notebook
    entries = [entry for entry in planner.recipe.entries if not entry.obstacle]
    lineages = [planner.lineage(entry) for entry in entries]
    errand = f"{task.data_hash}:{key_of([(one.origin, one.seed) for one in lineages])}"
    with notebooks.turn:
        recorded = notebooks.recorded(_PURPOSE)
        running = [one for one in recorded if one.status is Status.PENDING and one.errand.startswith(task.data_hash)]
        if not any(one.errand == errand for one in running) and (work := _work(planner, len(recorded))):
            models = [entry.model for entry in entries]
            gpu, internet = planner.trainer.runner.device == "cuda", any(isinstance(one, Pretrained) for one in models)
            script = write_script(venue, task, work, models, gpu, internet, 1.1 * work.budget + _SECONDS_TO_UNPACK)
            needs = needs_of(script)
            assert needs
            if gpu:
                notebooks.kernels.need_gpu_time(work.budget)
            running.append(notebooks.push(_PURPOSE, errand, script, needs, work.budget))
    delivery = Delivery(set(), {})
    for notebook in running:
        try:
            brought = _collect(notebooks, notebook, planner)
        except NotebookError as error:
            if notebook.errand == errand:
                raise
            venue.report(Note(f"An earlier run's notebook brought nothing. {error}"))
        else:
            delivery = Delivery(delivery.ids | brought.ids, brought.left_out)
    return delivery


def _work(planner: Planner, earlier_notebooks: int) -> Training | None:
    """A notebook starts with an empty store. So to build on stored members, it trains them with new seeds."""
    recipe, trainer, missing = planner.recipe, planner.trainer, planner.missing()
    if trainer.budget.seconds > MOST_BUDGET:
        raise InputError(f"On Kaggle, --budget is at most {MOST_BUDGET // 3600}h.")
    new_seed = planner.seed + 2**32 * (earlier_notebooks + 1)
    entries = [
        OrderedEntry.of(entry, planner.seed if entry in missing else new_seed)
        for entry in recipe.entries
        if entry in missing or (recipe.grow and not entry.obstacle)
    ]
    if not entries:
        return None
    return Training(
        entries=entries,
        fallback=[
            OrderedEntry.of(entry, planner.seed) for entry in (recipe.fallback.entries if recipe.fallback else ())
        ],
        keep_all=recipe.keep_all,
        grow=recipe.grow,
        seed=planner.seed,
        budget=trainer.budget.seconds,
        draws=trainer.shelf.notebook.draws,
        data_hash=trainer.runner.task.data_hash,
        rows_hash=rows_hash(trainer.runner.task),
    )


def _collect(notebooks: Notebooks, notebook: Notebook, planner: Planner) -> Delivery:
    content, runner = notebooks.output(notebook, MEMBERS_FILE), planner.trainer.runner
    try:
        delivery = parcel.unpack(content, runner.task, planner.trainer.shelf, runner.device)
    except KagglebotError as error:
        notebooks.fail(notebook, str(error))
    notebooks.finish(notebook)
    return delivery
