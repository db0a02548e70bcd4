"""What `--on ray` costs on one machine: the same fixed jobs, trained locally and on a local Ray instance.

python -m benchmarks.cluster FOLDER [EPOCHS]

FOLDER is a competition of images. Choose EPOCHS so that a run takes as long as you want to measure.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import markdown, timed

RECIPE = """
[[members]]
model = "convnet"
folds = 4
params = {{ epochs = {epochs}, width = 32, average_views = true }}

[[members]]
model = "lenet5"
folds = 4
params = {{ epochs = {epochs} }}

[[members]]
model = "rf"
folds = 4
params = {{ trees = 60 }}
"""


def main() -> None:
    folder, recipe = Path(sys.argv[1]).resolve(), RECIPE.format(epochs=float((*sys.argv[2:], 12)[0]))
    rows, first = [], None
    for place in ("local", "ray"):
        with TemporaryDirectory() as workspace:
            Path(workspace, "fixed.toml").write_text(recipe)
            command = ["-m", "kagglebot", "run", str(folder), "--recipe", "fixed.toml", "--budget", "5h", "--on", place]
            output, seconds, _, _ = timed([*command, "--no-submit", "--json"], Path(workspace))
            result = json.loads(output)
            content = Path(result["submission"]).read_bytes()
        first = first or (seconds, content)
        same = "yes" if content == first[1] else "no"
        rows.append(
            [place, f"{seconds:.1f}", f"{seconds / first[0] - 1:+.1%}", f"{result['validation_score']:.5f}", same]
        )
    print(markdown(["`--on`", "Seconds", "Overhead", "Validation", "Same file"], rows))


if __name__ == "__main__":
    main()
