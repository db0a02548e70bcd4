"""Writing kagglebot.toml and the workflow, and overwriting neither."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from kagglebot.hosts.competition import resolve
from kagglebot.scheduling.source import checked, own_source
from kagglebot.settings import load_settings
from kagglebot.workspace import Workspace, write_atomically

WORKFLOW = Path(".github", "workflows", "kagglebot.yml")
_SETTINGS = """competition = {competition}

# Submissions a day that `kagglebot run` leaves for you.
reserve = 0

# "kaggle" trains on Kaggle's free GPUs, in a private notebook.
on = "local"

# Set it to false if the competition's rules forbid outside models.
pretrained = true
"""
_NEXT_STEPS = [
    "Accept the competition's rules on Kaggle, and check the rest with `kagglebot doctor`.",
    "Add the repository secret KAGGLE_API_TOKEN. The workflow is idle without it.",
    "In a public repository, add the secret KAGGLEBOT_CACHE_KEY too (long and random), or every run starts afresh.",
    "Commit both files to the default branch. GitHub's terms may not cover training on its hosted runners.",
]


@dataclass(frozen=True)
class SetUp:
    written: list[str]
    kept: list[str]
    """They were there already."""
    next_steps: list[str]


def workflow_text(source: str) -> str:
    template = Path(__file__).with_name("workflow.yml").read_text(encoding="utf-8")
    return template.replace('KAGGLEBOT_SOURCE: ""', f"KAGGLEBOT_SOURCE: {json.dumps(source)}")


def set_up(workspace: Workspace, named: str | None, source: str | None) -> SetUp:
    source, settings = checked(source) if source else own_source(), load_settings(workspace)
    competition = resolve(settings.competition if named is None else named, workspace)
    address = f"{workspace.shorten(competition.folder)}/" if competition.folder else competition.key
    files = {workspace.settings: _SETTINGS.format(competition=json.dumps(address, ensure_ascii=False))}
    steps = []
    if workspace.settings.exists() and competition != resolve(settings.competition, workspace):
        steps.append(f"kagglebot.toml does not name {address}. Set its `competition`, which the workflow follows.")
    if competition.folder:
        steps.append("A local folder gets no workflow, because its data would have to go into git.")
    else:
        files[workspace.root / WORKFLOW] = workflow_text(source or "")
        if not (workspace.root / WORKFLOW).exists() and not (source or "").startswith(("git+https", "git+ssh")):
            steps.append(
                f"Set KAGGLEBOT_SOURCE in {WORKFLOW} to a git URL and commit of kagglebot that GitHub can reach."
            )
        steps += _NEXT_STEPS
    done = SetUp([], [], steps)
    for path, text in files.items():
        if not (exists := os.path.lexists(path)):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, text.encode())
        (done.kept if exists else done.written).append(path.relative_to(workspace.root).as_posix())
    return done
