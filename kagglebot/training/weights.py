"""Getting a recipe's pretrained members their weights, or leaving them out with the reason."""

from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

from kagglebot.errors import first_line
from kagglebot.models.pretrained.base import Pretrained, download_weights, stored_weights
from kagglebot.progress import Note, Report
from kagglebot.training.recipes import Entry, Recipe

TURNED_OFF = "`pretrained` is false in kagglebot.toml"


def with_usual_weights(recipe: Recipe, device: str, forbidden: str | None) -> Recipe:
    """`forbidden` is the reason, if there may be no pretrained members."""

    def settled(entry: Entry) -> Entry:
        if not isinstance(model := entry.model, Pretrained):
            return entry
        return replace(
            entry, model=model.with_defaults(weights=model.usual_weights[device != "cpu"]), obstacle=forbidden
        )

    return replace(recipe, entries=tuple(map(settled, recipe.entries)))


@dataclass(frozen=True)
class Weights:
    root: Path
    """Where the path of a folder of weights starts."""
    report: Report
    _obstacles: dict[str, str | None] = field(default_factory=dict)

    def supply(self, recipe: Recipe) -> Recipe:
        return replace(recipe, entries=tuple(map(self._supplied, recipe.entries)))

    def _supplied(self, entry: Entry) -> Entry:
        if not isinstance(model := entry.model, Pretrained) or entry.obstacle:
            return entry
        if not find_spec(model.package):
            return replace(entry, obstacle="it needs kagglebot's `pretrained` extra")
        name = str(model.weights)
        if (self.root / name).is_dir():
            name = str((self.root / name).absolute())
        if name not in self._obstacles:
            self._obstacles[name] = self._fetch(name)
        return replace(entry, model=model.model_copy(update={"weights": name}), obstacle=self._obstacles[name])

    def _fetch(self, name: str) -> str | None:
        try:
            if not stored_weights(name):
                self.report(Note(f"Downloading {name} from Hugging Face."))
                download_weights(name)
        except Exception as error:  # the hub's client has changed its HTTP library, and so its errors
            return f"its weights, {name}, could not be downloaded ({first_line(error)[:120]})"
        return None
