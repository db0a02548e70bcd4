"""The stand-in's notebooks. It really runs each pushed script, in Kaggle's folder layout and without our package.

NOTEBOOK_PYTHON names the interpreter of an environment with Kaggle's libraries. The default is this one's.
"""

import io
import json
import os
import subprocess
import sys
import sysconfig
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

MOST_SOURCE_BYTES = 1_000_000


@dataclass
class Version:
    request: dict
    status: str = "QUEUED"
    log: str = ""
    files: dict[str, bytes] = field(default_factory=dict)

    def run(self, mounts, absent, proxies):
        """`mounts` are zips by their place under input/. `absent` modules cannot be imported."""
        self.status = "RUNNING"
        with TemporaryDirectory() as folder:
            top = Path(folder)
            for place, archive in mounts.items():
                zipfile.ZipFile(io.BytesIO(archive)).extractall(top / "input" / place)
            for name in ("working", "src", "home", "absent"):
                (top / name).mkdir()
            for name in ("kaggle", "kagglesdk", *absent):
                (top / "absent" / f"{name}.py").write_text(f"raise ModuleNotFoundError('No module named {name}')")
            (top / "src" / "script.py").write_text(self.request["text"], encoding="utf-8")
            # -S skips the .pth file through which a checkout is installed.
            python = [os.environ["NOTEBOOK_PYTHON"]] if "NOTEBOOK_PYTHON" in os.environ else [sys.executable, "-S"]
            libraries = [str(top / "absent"), *[sysconfig.get_path("purelib")] * (len(python) > 1)]
            kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
            done = subprocess.run(
                [*python, top / "src" / "script.py"],
                cwd=top / "working",
                env={**kept, **proxies, "HOME": str(top / "home"), "PYTHONPATH": os.pathsep.join(libraries)},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
            )
            self.files = {path.name: path.read_bytes() for path in (top / "working").iterdir() if path.is_file()}
        self.log = json.dumps([{"stream_name": "stdout", "data": line} for line in done.stdout.splitlines(True)])
        self.status = "ERROR" if done.returncode else "COMPLETE"
