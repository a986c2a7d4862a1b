"""How TensorFlow is set up, in a process of its own."""

import platform

import pytest

from tests.helpers import python


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="TensorFlow chooses for others")
@pytest.mark.parametrize(
    ("given", "expected"), [({}, "True"), ({"TF_ENABLE_ONEDNN_OPTS": "0"}, "False")]
)
def test_onednn_is_used_unless_it_is_turned_off(given, expected):
    code = "import tfkg.models; from tensorflow.python.util import _pywrap_util_port as port"
    assert python("-c", f"{code}; print(port.IsMklEnabled())", **given).stdout.strip() == expected


FREED_AFTER_LARGE_DATA = """
import importlib, psutil, tfkg
importlib.import_module("tfkg.runs.train").MAX_PAIRS_WITH_POOL = 100
tfkg.train("mf", "toy", epochs=1, verbose=False)
import tensorflow as tf
values, process = tf.ones([50_000_000]), psutil.Process()
held = process.memory_info().rss
del values
print(held - process.memory_info().rss)
"""


@pytest.mark.slow
def test_training_on_large_data_gives_freed_tensors_back():
    assert int(python("-c", FREED_AFTER_LARGE_DATA).stdout) > 100_000_000
