"""Seeded schedules of faults, kills and full disks, and the harm that they did.

python -m benchmarks.reliability SMALL_DISK [SMALL_DISK ...] [--schedules 500]

Each SMALL_DISK is an empty folder on a file system of its own, of at most 64 MB, which is filled again and again.
One worker runs on each. On Linux: mount -t tmpfs -o size=8m tmpfs FOLDER
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.timing import markdown
from tests.chaos import HARMS

LARGEST_DISK = 64 * 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("disks", nargs="+", type=lambda text: Path(text).resolve(), metavar="SMALL_DISK")
    parser.add_argument("--schedules", type=int, default=500)
    given = parser.parse_args()
    for disk in given.disks:
        if shutil.disk_usage(disk).total > LARGEST_DISK or any(disk.iterdir()):
            parser.error(f"{disk} is not an empty folder on a small file system of its own")

    def work(place: int) -> list[dict]:
        seeds = map(str, range(place, given.schedules, len(given.disks)))
        command = [sys.executable, "-m", "tests.chaos", *seeds, "--small-disk", given.disks[place]]
        output = subprocess.run(command, cwd=Path(__file__).parent.parent, stdout=subprocess.PIPE, check=True).stdout
        return [json.loads(line) for line in output.splitlines()]

    with ThreadPoolExecutor(len(given.disks)) as pool:
        tallies = [tally for own in pool.map(work, range(len(given.disks))) for tally in own]
    harmed = [tally["seed"] for tally in tallies if any(tally[harm] for harm in HARMS)]
    total = Counter({"schedules": len(tallies)})
    for tally in tallies:
        total.update({name: int(count) for name, count in tally.items() if name != "seed"})
    names = sorted(total, key=lambda name: name in HARMS)
    print(markdown(["", "Count"], [[name.capitalize(), f"{total[name]:,}"] for name in names]))
    if harmed:
        sys.exit(f"Harm was done with seeds {harmed}")


if __name__ == "__main__":
    main()
