"""The inputs of the shared data's hard folder, through the command."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from ridgelift.cli import main
from tests.support import DATA, needs_real_data, read_ply

HARD = DATA / "hard"
CASES = json.loads((HARD / "cases.json").read_text()) if HARD.is_dir() else []
REFUSALS = {"deg_greenwich": "look like degrees", "y_up": "Up Axis"}


@needs_real_data
@pytest.mark.parametrize("case", [each for each in CASES if "command" in each], ids=lambda case: case["kind"])
def test_a_hard_input_gives_its_right_result(case, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(HARD)
    expected, output = case["expected"], tmp_path / "out.ply"
    words = [str(output) if word == "out.ply" else word for word in case["command"]]
    if "env" in case:
        variables = {name: str(HARD / folder) for name, folder in case["env"].items()}
        status = subprocess.call([sys.executable, "-m", "ridgelift.cli", *words], env=os.environ | variables)
    else:
        status = main(words)
    errors = capfd.readouterr().err
    if case["kind"] in REFUSALS:
        assert expected["or_refused"] and status == 1 and REFUSALS[case["kind"]] in errors
        return
    assert status == 0, errors
    vertices, _ = read_ply(output)
    x, y, z = (vertices[axis] for axis in "xyz")
    across = {"width": np.ptp(x), "depth": np.ptp(y), "x_min": x.min(), "y_min": y.min()}
    for name in across.keys() & expected.keys():
        assert across[name] == pytest.approx(expected[name], abs=expected["tolerance_xy"]), name
    heights = expected["z_min"], expected["z_max"]
    assert (z.min(), z.max()) == pytest.approx(heights, abs=expected["tolerance_z"])
    assert "outside the terrain's outline" not in errors
    if expected.get("highest") == "NE":
        assert x[z.argmax()] > x.mean() and y[z.argmax()] > y.mean()
