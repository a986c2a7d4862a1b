"""How a model class names itself, and gets its settings from a preset, a task and the user."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

from tfkg.errors import unknown
from tfkg.models.core.settings import Settings

PRESETS = ("default", "paper")

# These apply to every model that has the setting, before the model's own.
PAPER_TRAINING = {
    "loss": "bpr",
    "temperature": None,
    "averaging": 0.0,
    "adam_epsilon": 1e-8,
    "init_stddev": None,
    "prior": 0.0,
    "hide_targets": False,
    "resample": False,
    "epochs": 1000,
    "patience": 50,
}
CLICK_TRAINING: dict[str, dict[str, Any]] = {
    "default": {
        "loss": "bce",
        "temperature": None,
        # Dot products of small vectors have small gradients, which a large epsilon would stall.
        "adam_epsilon": 1e-8,
        "prior": 0.5,
        "averaging": 0.8,
        "patience": 10,
    },
    "paper": {"loss": "bce", "negative_rows": "given"},
}


class LogRange(NamedTuple):
    """Any value between these, searched on a log scale."""

    low: float
    high: float


# Searched for every model that has the setting, beside the model's own.
SHARED_SPACE = {
    "dim": (16, 32, 64, 128),
    "learning_rate": LogRange(1e-3, 5e-2),
    "prior": LogRange(0.01, 10),
    "temperature": (0.07, 0.1, 0.15, 0.2, 0.3),
    "history_dropout": (0.0, 0.25, 0.5),
}


class Described:
    """Class attributes that a model fills in.

    Attributes:
        defaults: its settings, with the default preset's values for the ranking task.
        click: what the default preset changes for the click task.
        paper: what the paper preset changes.
        paper_by_data: further changes on the named data sets for which the source has its own.
        search_space: its own settings to tune, each with a tuple of choices or a `LogRange`.
        departures: where it differs from its source.
        uses_any_graph: it needs no graph, but reads one that is there.
        personal: whether scores depend on the user.
    """

    defaults: ClassVar[type[Settings]] = Settings
    click: ClassVar[Mapping[str, Any]] = {}
    paper: ClassVar[Mapping[str, Any]] = {}
    paper_by_data: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    search_space: ClassVar[dict[str, tuple[Any, ...]]] = {}
    citation: ClassVar[str] = ""
    departures: ClassVar[str] = ""
    needs_graph: ClassVar[bool] = False
    uses_any_graph: ClassVar[bool] = False
    personal: ClassVar[bool] = True
    kind: ClassVar[str]

    @classmethod
    def key(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def reads_graph(cls) -> bool:
        return cls.needs_graph or cls.uses_any_graph

    @classmethod
    def has_epochs(cls) -> bool:
        """A closed-form model has none, and no seed changes it."""
        return "epochs" in cls.defaults.model_fields

    @classmethod
    def settings_for(
        cls, preset: str, overrides: Mapping[str, Any], task: str = "rank", data_name: str = ""
    ) -> Settings:
        if preset not in PRESETS:
            raise unknown("preset", preset, PRESETS)
        shared: dict[str, Any] = dict(PAPER_TRAINING) if preset == "paper" else {}
        if task == "click":
            shared |= CLICK_TRAINING[preset]
        shared = {
            name: value for name, value in shared.items() if name in cls.defaults.model_fields
        }
        return cls.defaults.parse(
            {**shared, **cls.own_changes(preset, task, data_name), **overrides}
        )

    @classmethod
    def own_changes(cls, preset: str, task: str, data_name: str) -> Mapping[str, Any]:
        if preset == "paper":
            return {**cls.paper, **cls.paper_by_data.get(data_name, {})}
        return cls.click if task == "click" else {}

    @classmethod
    def check_settings(cls, preset: str, names: Iterable[str]) -> None:
        """Catches a mistyped name before any data is read."""
        cls.settings_for(preset, {})
        cls.defaults.check_names(names)

    @classmethod
    def full_search_space(cls, task: str = "rank") -> dict[str, tuple[Any, ...]]:
        """The shared space, less the settings that the model lacks or clears, and its own."""
        values = cls.settings_for("default", {}, task).model_dump()
        shared = {name: each for name, each in SHARED_SPACE.items() if values.get(name) is not None}
        return shared | cls.search_space

    @classmethod
    def describe(cls, task: str = "rank") -> dict[str, Any]:
        """What `tfkg models` shows."""
        default, paper = (cls.settings_for(preset, {}, task).model_dump() for preset in PRESETS)
        return {
            "name": cls.key(),
            "kind": cls.kind,
            "needs_graph": cls.needs_graph,
            "summary": (cls.__doc__ or "").partition("\n")[0],
            "citation": cls.citation,
            "departures": cls.departures,
            "search_space": {
                name: "..".join(map(str, each))
                if isinstance(each, LogRange)
                else ",".join(map(str, each))
                for name, each in cls.full_search_space(task).items()
            },
            "settings": {
                name: {"default": default[name], "paper": paper[name], "meaning": field.description}
                for name, field in cls.defaults.model_fields.items()
            },
        }


def by_data(columns: str, **rows: tuple[Any, ...]) -> dict[str, dict[str, Any]]:
    """A source's table of settings. Rows are named "movie", "book" and "music", as in MKR."""
    names = {"movie": "movielens-1m", "book": "book-crossing", "music": "lastfm"}
    return {names[name]: dict(zip(columns.split(), row, strict=True)) for name, row in rows.items()}
