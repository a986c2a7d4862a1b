import platform

import pytest
from threadpoolctl import threadpool_limits

from tests.helpers import close, python
from tests.models.contract import all_scores, train
from tfkg.scoring import lists
from tfkg.scoring.threads import blas_threads
from tfkg.solvers import mixing, regression


def test_a_blend_is_the_same_on_any_number_of_threads(toy, monkeypatch):
    monkeypatch.setattr(regression, "ROWS_PER_PASS", 32)
    monkeypatch.setattr(mixing, "FLOATS_PER_BLOCK", 1 << 13)
    monkeypatch.setattr(lists, "SCORES_PER_BLOCK", 1)

    def trained(n_threads):
        with threadpool_limits(n_threads, "blas"):
            assert blas_threads() == n_threads
            return train("blend", toy, None, base=None, ranker=False)

    one, three = trained(1), trained(3)
    close(*(all_scores(run.fitted.model) for run in (one, three)), 1e-2)
    assert one.metrics["test"] == pytest.approx(three.metrics["test"], rel=0.02)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="It is glibc's rule.")
def test_a_block_reuses_the_pages_of_the_one_before():
    script = """
import resource, numpy as np
from tfkg.scoring.threads import map_in_threads

def faults(_):
    before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
    arrays = [np.ones(1 << 20, np.uint8) for _ in range(20)]
    del arrays
    return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before

print(np.median(map_in_threads(faults, range(40))))
"""
    assert float(python("-c", script).stdout) < 10
