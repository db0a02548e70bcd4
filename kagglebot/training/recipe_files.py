"""Where recipes are found. Light to import, so that listing them is instant."""

from pathlib import Path

from kagglebot.errors import InputError
from kagglebot.workspace import Workspace

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the recipes inside the package; a checkout, beside it.
_SHIPPED = _PACKAGE / "ensembles" if (_PACKAGE / "ensembles").is_dir() else _PACKAGE.parent / "ensembles"


def recipe_files(workspace: Workspace) -> dict[str, Path]:
    """By name. The user's own replace ours."""
    return {path.stem: path for folder in (_SHIPPED, workspace.recipes) for path in sorted(folder.glob("[!.]*.toml"))}


def find_recipe(name: str, workspace: Workspace) -> Path:
    known = recipe_files(workspace)
    if name in known:
        return known[name]
    if name.endswith(".toml") and (workspace.root / name).is_file():
        return workspace.root / name
    raise InputError(f"There is no recipe {name!r}. The recipes are {', '.join(sorted(known))}.")
