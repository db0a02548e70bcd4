"""As much of GitHub Actions as it takes to run a workflow's own shell steps on this machine."""

import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import yaml


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout


@dataclass
class Run:
    folder: Path
    context: dict
    log: str = ""
    failed: bool = False
    lost: bool = False
    step: subprocess.Popen | None = None

    @property
    def summary(self):
        return (self.folder / "summary").read_text()

    def value(self, expression):
        def translate(token):
            if token[0].startswith("'"):
                return token[0]
            return {"&&": " and ", "||": " or ", "always()": "True"}.get(token[0]) or repr(
                self.context.get(token[0], "")
            )

        found = eval(re.sub(r"'[^']*'|&&|\|\||always\(\)|[a-z][\w.-]*", translate, expression))
        return str(found).lower() if isinstance(found, bool) else str(found)

    def filled(self, mapping):
        return {
            name: re.sub(r"\$\{\{(.*?)\}\}", lambda found: self.value(found[1]), str(text))
            for name, text in mapping.items()
        }

    def allows(self, holder):
        condition = holder.get("if", "'true'")
        return not self.lost and (not self.failed or "always()" in condition) and self.value(condition) == "true"


@dataclass
class GitHub:
    """A bare repository and its cache. pip and uv only write down what they were asked."""

    folder: Path
    context: dict = field(default_factory=dict)
    """By dotted name, such as secrets.KAGGLE_API_TOKEN."""
    runs: list[Run] = field(default_factory=list)

    @property
    def origin(self):
        return self.folder / "origin.git"

    @property
    def cache(self):
        return self.folder / "cache"

    def publish(self, repository):
        for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Set up"]):
            git(repository, *command)
        git(repository, "clone", "--bare", ".", self.origin)
        (self.folder / "bin").mkdir()
        for tool in ("pip", "uv"):
            (self.folder / "bin" / tool).write_text(f'#!/bin/sh\necho "asked: {tool} $*"\n')
            (self.folder / "bin" / tool).chmod(0o755)

    def lose_the_runner(self):
        self.runs[-1].lost = True
        os.killpg(self.runs[-1].step.pid, signal.SIGKILL)

    def trigger(self):
        number = len(self.runs) + 1
        given = {"github.run_id": number, "github.run_attempt": 1, "github.server_url": "https://github.invalid"}
        run = Run(self.folder / f"run{number}", {**given, "github.token": "made-up", **self.context})
        self.runs.append(run)
        for folder in ("work", "temp"):
            (run.folder / folder).mkdir(parents=True)
        (run.folder / "summary").touch()
        workflow = yaml.safe_load(git(self.origin, "show", "main:.github/workflows/kagglebot.yml"))
        for name, job in workflow["jobs"].items():
            for step in job["steps"] if run.allows(job) else ():
                if run.allows(step):
                    self._use(run, step) if "uses" in step else self._shell(run, step, job)
            run.context |= {
                f"needs.{name}.outputs.{key}": text for key, text in run.filled(job.get("outputs", {})).items()
            }
        return run

    def _use(self, run, step):
        action, work = step["uses"].split("@")[0], run.folder / "work"
        if action == "actions/checkout":
            git(work, "clone", "--depth", "1", self.origin.as_uri(), ".")
        elif action == "actions/cache/restore" and self.cache.exists():
            shutil.copytree(self.cache, work / step["with"]["path"])
        elif action == "actions/cache/save":
            shutil.rmtree(self.cache, ignore_errors=True)
            shutil.copytree(work / step["with"]["path"], self.cache)

    def _shell(self, run, step, job):
        (outputs := run.folder / "outputs").write_text("")
        environment = {
            **{name: text for name, text in os.environ.items() if name != "KAGGLE_API_TOKEN"},
            **run.filled({**job.get("env", {}), **step.get("env", {})}),
            "PATH": os.pathsep.join([str(self.folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_STEP_SUMMARY": str(run.folder / "summary"),
            "GITHUB_RUN_ID": str(run.context["github.run_id"]),
            "RUNNER_TEMP": str(run.folder / "temp"),
        }
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        run.step = subprocess.Popen(
            command, cwd=run.folder / "work", env=environment, start_new_session=True, **streams
        )
        run.log += run.step.communicate(timeout=120)[0]
        run.failed |= bool(run.step.returncode)
        run.context[f"steps.{step.get('id')}.outcome"] = "failure" if run.step.returncode else "success"
        for name, _, text in (line.partition("=") for line in outputs.read_text().splitlines()):
            run.context[f"steps.{step.get('id')}.outputs.{name}"] = text
