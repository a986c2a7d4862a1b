"""The file that `tfkg tune` writes, and `tfkg train --config` reads."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from tfkg.data import Data, Split, split_data
from tfkg.errors import TfkgError


class Config(BaseModel):
    """The arguments of a training. `data` and `reading` are those of `load_data`."""

    model_config = ConfigDict(extra="forbid")

    model: str
    data: str | None = None
    reading: dict[str, Any] = {}
    task: str | None = None
    preset: str = "default"
    seed: int = 0
    split: str | None = None
    split_seed: NonNegativeInt = 0
    test_share: float | None = None
    settings: dict[str, Any] = {}

    def options(self) -> dict[str, Any]:
        """Keywords for `train`."""
        return self.model_dump(exclude={"model", "data", "reading", "settings"}) | self.settings

    def split_of(self, data: Data) -> Split:
        return split_data(
            data,
            task=self.task,
            method=self.split,
            test_share=self.test_share,
            seed=self.split_seed,
        )


def read_config(path: Path) -> Config:
    try:
        return Config.model_validate_json(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise TfkgError(f"{path} is not UTF-8 text.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{part}: " for part in fault["loc"])
        raise TfkgError(f"{path} is not a configuration. {where}{fault['msg']}.") from None
