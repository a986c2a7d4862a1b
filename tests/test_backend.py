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
