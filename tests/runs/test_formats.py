"""Runs saved in every released format still open, and score as they did."""

import json
import tarfile

import numpy as np
import pytest

import tfkg
from tests.helpers import ROOT, close
from tfkg.runs.storage import FORMAT


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_saved_runs_open_whole(version, tmp_path):
    with tarfile.open(ROOT / f"tests/runs/formats/{version}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    expected = sorted(tmp_path.glob("*.npy"))
    assert expected
    for scores in expected:
        folder = scores.with_suffix("")
        run = tfkg.load_run(folder)
        assert run.metrics == json.loads((folder / "metrics.json").read_text())
        close(run.adjusted(run.bias).grid(np.arange(10)), np.load(scores), 1e-4)
        close(run.model.scorer().grid(np.arange(10)), run.scorer.grid(np.arange(10)), 1e-4)
