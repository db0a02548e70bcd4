import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.chaos import HARMS


@pytest.mark.skipif(not hasattr(os, "fork"), reason="commands are forked")
def test_no_mix_of_faults_and_crashes_does_harm():
    command = [sys.executable, "-m", "tests.chaos", *map(str, range(6))]
    played = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, text=True, check=True)
    total = Counter()
    for tally in map(json.loads, played.stdout.splitlines()):
        assert not any(tally[harm] for harm in HARMS), (tally, played.stderr)
        total.update(tally)
    assert all(total[trouble] for trouble in ("kills", "faults served", "accepted submissions"))
