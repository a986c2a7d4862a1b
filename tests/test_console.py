from types import SimpleNamespace

from tfkg import console


def test_the_time_left_counts_validation_once_and_setting_up_not_at_all(monkeypatch, capsys):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(console, "time", clock)
    with console.Bar("Training", 202) as bar:
        for seconds in [500, *[1] * 99, 101]:
            clock.now += seconds
            bar.advance()
    # 100 steps took 200 seconds, and 101 are left.
    assert capsys.readouterr().err.splitlines()[-1].strip() == "Training 50%, 0:03:22 left"
