"""Training a recipe wherever the user asked. Every place runs the same jobs, and fills the same store."""

from kagglebot.cluster.connection import connected, require_ray
from kagglebot.errors import InputError
from kagglebot.exchange.importing import imported_members
from kagglebot.machine import need_disk
from kagglebot.models.devices import choose_device
from kagglebot.options import Device, Place, RunOptions
from kagglebot.task.task import Task
from kagglebot.training.budget import Budget
from kagglebot.training.members import Pool
from kagglebot.training.planner import Planner
from kagglebot.training.recipes import Recipe
from kagglebot.training.runner import Runner
from kagglebot.training.shelf import Shelf
from kagglebot.training.store import Store
from kagglebot.training.trainer import Trainer
from kagglebot.training.weights import TURNED_OFF, Weights, with_usual_weights
from kagglebot.venue import Venue

_NO_INTERNET = "a submitted notebook has no internet to get its weights"


def choose_place(venue: Venue, options: RunOptions) -> Place:
    """Raises at once if it could not be used."""
    place, on_kaggle = options.on or venue.settings.on, venue.competition.is_on_kaggle
    if place is Place.KAGGLE and not on_kaggle:
        if options.on:
            raise InputError("--on kaggle needs a competition that is on Kaggle. A local folder is never sent there.")
        place = Place.LOCAL
    if place is Place.LOCAL:
        choose_device(options.device, wanted=False)
    elif place is Place.RAY:
        require_ray()
    elif options.device is Device.MPS:
        raise InputError("Kaggle has no mps device. Use --device auto or cpu.")
    return place


def train(
    place: Place, venue: Venue, options: RunOptions, task: Task, recipe: Recipe, budget: Budget, for_notebook: bool
) -> Planner:
    """`for_notebook` is whether a notebook must be able to train the members again, offline."""
    key, workspace = venue.competition.key, venue.workspace
    store, wanted = Store(workspace.runs(key)), any(entry.model.uses_accelerator for entry in recipe.entries)
    forbidden = _NO_INTERNET if for_notebook else None if venue.settings.pretrained else TURNED_OFF

    predictions = task.output_slices[-1].stop * (len(task.split.folds) + 3 * len(task.test_order))
    need_disk(workspace.root, 4 * predictions * len(recipe.entries), "Storing the members")

    def planner_for(runner: Runner) -> Planner:
        own = with_usual_weights(recipe, runner.device, forbidden)
        if place is not Place.KAGGLE:
            with budget.paused():
                own = Weights(workspace.root, venue.report).supply(own)
        planner = Planner(Trainer(runner, Shelf(store.folder), budget, Pool(), venue.report), own, options.seed)
        if recipe.combine != "single" and not recipe.keep_all:
            planner.pool.imported, planner.left_out = imported_members(task, Shelf(workspace.imported(key)))
        if for_notebook:
            planner.left_out |= {one.name: "a notebook cannot train an import" for one in planner.pool.imported}
            planner.pool.imported = []
        return planner

    if place is Place.RAY:
        with connected():
            from kagglebot.cluster.runner import RayRunner, cluster_device

            planner = planner_for(RayRunner(task, store, cluster_device(options.device), recipe, budget, venue.report))
            planner.train()
    elif place is Place.KAGGLE:
        from kagglebot.notebooks.training import train_in_notebook

        planner = planner_for(Runner(task, store, "cuda" if wanted and options.device is not Device.CPU else "cpu"))
        with budget.paused():
            planner.delivered = train_in_notebook(venue, planner)
        planner.train()
    else:
        planner = planner_for(Runner(task, store, choose_device(options.device, wanted)))
        planner.train()
    return planner
