import signal
import time

import pytest
import tensorflow as tf

from tests.models.contract import small_data
from tfkg.interrupts import interrupts_after_tracing
from tfkg.models.mf import MF


@pytest.fixture(autouse=True)
def usual_handler():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_waits_for_the_end_of_a_trace():
    traced = []

    def step():
        signal.raise_signal(signal.SIGINT)
        time.sleep(0.2)
        traced.append(True)

    with pytest.raises(KeyboardInterrupt), interrupts_after_tracing():
        tf.function(step, autograph=False)()
        for _ in range(500):
            time.sleep(0.01)
    assert traced
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_it_waits_in_a_plain_fit_too():
    traced = []

    class Interrupted(MF):
        def train_step(self, batch):
            signal.raise_signal(signal.SIGINT)
            traced.append(True)
            return super().train_step(batch)

    with pytest.raises(KeyboardInterrupt):
        Interrupted(small_data()).fit(epochs=1000, verbose=0)
    assert traced


def test_ctrl_c_is_at_once_otherwise_and_a_program_s_own_handler_stays():
    with interrupts_after_tracing(), pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with interrupts_after_tracing():
        assert signal.getsignal(signal.SIGINT) is signal.SIG_IGN
