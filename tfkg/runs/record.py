"""What a run says about itself, in run.json."""

from typing import Any, Literal

from pydantic import BaseModel

from tfkg.data.tables import Task
from tfkg.evaluation import Calibration

Metrics = dict[str, dict[str, float]]
Part = Literal["validation", "test"]


class Record(BaseModel):
    """How a run was made.

    Attributes:
        variant: how the model was adapted to this data, if it was.
        data: the data set's name, with its variant.
        settings: all of them, so that a change of defaults leaves saved runs as they were.
        epochs: the epoch chosen on validation.
        steps: gradient steps taken by each fit.
        dials: inference settings chosen on validation, such as c.
        refit_on: held-out parts that the final model was trained on. Their metrics describe the
            fit before it.
        calibration: turns a click score into a probability.
        max_users: ranking metrics are over a fixed sample of at most this many users.
        baseline: the most-popular model's metrics on the same split.
    """

    model: str
    variant: str
    task: Task
    preset: str
    settings: dict[str, Any]
    seed: int
    data: str
    data_checksum: str
    split: str
    split_seed: int
    epochs: int
    steps: list[int]
    seconds: float
    dials: dict[str, float]
    dial_curves: dict[str, list[dict[str, float]]]
    refit_on: list[Part]
    calibration: Calibration
    max_users: int | None
    baseline: Metrics
    history: list[dict[str, float]]
