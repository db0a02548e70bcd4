"""The README's two pictures, from real runs on practice-digits. It needs Chromium and a POSIX terminal.

python -m benchmarks.pictures
"""

import io
import os
import pty
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageChops
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.report.browser import chromium

DOCS = Path(__file__).parent.parent / "docs"
EARLIER = [("rf", "10s"), ("mlp", "10s"), ("lenet5", "10s"), ("convnet", "7s")]
SHOWN = "run practice-digits --ensemble --budget 45s"
COLUMNS = 104
TERMINAL = """<meta charset="utf-8"><body style="margin: 0; background: #fff">
<pre style="display: inline-block; margin: 0; padding: 18px 22px; background: #181d26; color: #e6e9ef;
font: 14px/1.3 'DejaVu Sans Mono', Menlo, monospace">{code}</pre>"""


def kagglebot(arguments, workspace):
    """What a terminal holds once the command has ended."""
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "kagglebot", *arguments.split()]
    environment = {**os.environ, "COLUMNS": str(COLUMNS), "TERM": "xterm-256color"}
    with subprocess.Popen(command, cwd=workspace, env=environment, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        written = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(reader, 65536):
                written += chunk
    os.close(reader)
    if process.returncode:
        sys.exit(written.decode())
    lines = [""]
    for piece in re.split(r"(\n|\x1b\[1A|\x1b\[2K)", re.sub(r"\r|\x1b\[\?25[hl]", "", written.decode())):
        if piece == "\n":
            lines.append("")
        elif piece == "\x1b[1A":  # the bars are redrawn by moving up and erasing
            lines.pop()
        else:
            lines[-1] = "" if piece == "\x1b[2K" else lines[-1] + piece
    return "\n".join(lines)


def photograph(page, picture, width, scale):
    options = (f"--window-size={width},3000", f"--force-device-scale-factor={scale}", f"--screenshot={picture}")
    chromium(page.as_uri(), *options)
    image = Image.open(picture).convert("RGB")
    blank = Image.new("RGB", image.size, image.getpixel((0, -1)))
    margin, _, right, bottom = ImageChops.difference(image, blank).getbbox()
    image = image.crop((0, 0, min(right + margin, image.width), bottom + margin))
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(picture, optimize=True)
    print(f"{picture.name}: {image.width}×{image.height}, {picture.stat().st_size / 1000:.0f} kB")


def main():
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder).resolve()
        for model, budget in EARLIER:
            kagglebot(f"run practice-digits --model {model} --budget {budget}", workspace)
        shutil.rmtree(workspace / "runs")  # so that the run shown is what a new user sees
        output = kagglebot(SHOWN, workspace).replace(f"{workspace}/", "")
        console = Console(file=io.StringIO(), record=True, width=COLUMNS)
        console.print(Text.from_ansi(f"\x1b[32m$\x1b[0m \x1b[1mkagglebot {SHOWN}\x1b[0m\n{output.rstrip()}"))
        page = console.export_html(theme=MONOKAI, code_format=TERMINAL, inline_styles=True)
        (workspace / "run.html").write_text(page, encoding="utf-8")
        photograph(workspace / "run.html", DOCS / "run.png", 1100, 1.5)
        kagglebot("report practice-digits --output report.html", workspace)
        photograph(workspace / "report.html", DOCS / "report.png", 1120, 1.25)


if __name__ == "__main__":
    main()
