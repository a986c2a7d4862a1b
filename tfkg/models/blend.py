"""The blend."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any, Self

import numpy as np

from tfkg.backend import load_tensorflow
from tfkg.data import Pairs, TrainingData
from tfkg.models.blockease import BlockEASE
from tfkg.models.core.item_item import NearestItems
from tfkg.models.core.recommender import missing_graph
from tfkg.models.core.settings import Settings, setting
from tfkg.models.kgknn import KGKNN
from tfkg.models.parts import second_stage
from tfkg.models.parts.base_model import HoldsBase, WrapperSettings
from tfkg.models.parts.transitions import Lately, SoonAfter, SoonBefore
from tfkg.models.rp3beta import IN_MIXTURE, RP3Beta
from tfkg.scoring.blend_parts import (
    BASE_PREFIX,
    FIRST_WEIGHTS,
    blend_scorer,
    item_item_parts,
    ranker_signals,
)
from tfkg.scoring.blending import BlendScorer
from tfkg.scoring.query import Query, UserItems
from tfkg.scoring.recency import RecencyWeights, with_recency
from tfkg.solvers.candidates import Candidates, gather_candidates
from tfkg.solvers.mixing import fit_to_click, fit_to_rank

MAX_WEIGHTS_PER_PART = 30_000_000
TRANSITIONS = (SoonAfter, SoonBefore)
# Fewer lists cannot show whether a ranker helps.
FEWEST_LISTS, ENOUGH_LISTS = 500, 6000
# An earlier window needs this share of the positives to lie before it.
EARLIER_WINDOWS, MIN_PAST = 6, 0.3
# With fewer users in a window, a ranker that learns from several gains more than a base adds.
USERS_FOR_BASE = 5000


class BlendSettings(WrapperSettings):
    base: Annotated[
        str | None,
        setting("The two-tower part, or none. auto is sasrec, kglight or none, by the data."),
    ] = "auto"  # type: ignore[assignment]
    neighbours: Annotated[
        int, setting("The most weights that a closed-form part keeps for an item.", ge=1, le=2000)
    ] = 500
    ranker: Annotated[bool, setting("Add a second stage, if validation shows that it helps.")] = (
        True
    )

    def inherit(self, chosen: Collection[str], preset: str, task: str, data_name: str) -> Self:
        if self.base in (None, "auto"):
            return self
        return super().inherit(chosen, preset, task, data_name)

    def sized(self, sizes: Mapping[str, Any], data: TrainingData) -> Self:
        return super().sized(sizes, data) if self.base else Settings.sized(self, sizes, data)


class Blend(HoldsBase):
    """Several models propose candidates, and a ranker that reads the graph puts them in order."""

    citation = "Ours"
    departures = "It has no paper. It is the model that we recommend."
    kind = "ensemble"
    graph_use = "optional"
    defaults = BlendSettings
    search_space = {"neighbours": (200, 500, 1000)}
    network_prefix = BASE_PREFIX

    def __init__(self, data: TrainingData, **arguments: Any) -> None:
        if arguments.get("base", "auto") == "auto":
            arguments["base"] = _base_for(data)
        super().__init__(data, **arguments)

    def wire(self) -> None:
        data, settings = self.data, self.settings
        self._base = self._make_base(self.seed) if settings.base else None
        most = min(settings.neighbours, max(20, MAX_WEIGHTS_PER_PART // data.n_items))
        sizes: dict[type[NearestItems], int] = {BlockEASE: most, RP3Beta: 200, KGKNN: 50}
        if settings.ranker and data.task == "rank":
            untrained = second_stage.untrained_arrays(data)
            self.arrays |= {f"ranker.{name}": each for name, each in untrained.items()}
            sizes |= dict.fromkeys(TRANSITIONS if data.window or data.sequential else (), 100)
            sizes |= {Lately: 200} if data.window else {}
        fixed: dict[type, dict[str, Any]] = {RP3Beta: IN_MIXTURE}
        self.parts = {
            part.key(): part(data, neighbours=min(most, size), **fixed.get(part, {}))
            for part, size in sizes.items()
            if not missing_graph(part, data)
        }
        for key, part in self.parts.items():
            self.arrays |= {f"parts.{key}.{name}": each for name, each in part.arrays.items()}
        present = ["base"] * bool(self._base) + [*self.parts, "popular"]
        self._mixed = [name for name in FIRST_WEIGHTS if name in present]
        lengths = np.bincount(data.positives.users)
        self.arrays["log_lengths"] = np.log(np.quantile(lengths[lengths > 0], [0.05, 0.95]))
        # Until validation has been seen, the first part alone counts.
        self.arrays["mixture"] = np.eye(len(self._mixed), dtype=np.float32)[[0, 0]]

    @property
    def network(self) -> Any:
        return self._base

    @property
    def variant(self) -> str:
        return self._variant_on(self._base) if self._base else "with no base"

    @property
    def warm_refit(self) -> bool:
        # Everyone's latest item is too much news for a few more epochs.
        return not self.data.sequential

    def prepare(self) -> None:
        if self._base:
            self._base.ensure_prepared()
        for part in self.parts.values():
            part.prepare()

    def conclude(self, valid: Pairs) -> dict[str, float]:
        data, scorer = self.data, self.scorer()
        fit = fit_to_click if data.task == "click" else fit_to_rank
        everyone = UserItems.histories(data)(np.arange(data.n_users))
        first = np.array([FIRST_WEIGHTS[name] for name in self._mixed])
        mixture = fit(
            lambda users: scorer.signals(Query(users)),
            scorer.activity(everyone),
            first,
            data,
            valid,
        )
        self.arrays["mixture"] = mixture.astype(np.float32)
        return dict(zip(self._mixed, mixture.mean(axis=0).tolist(), strict=True))

    def fit_ranker(self, valid: Pairs, recency: RecencyWeights | None) -> float | None:
        if "ranker.relations" not in self.arrays:
            return None
        found, n_lists = [], 0
        for model, wanted in self._held_out_windows(valid):
            base, data = model._base and model._base.scorer(), model.data
            first_stage = with_recency(blend_scorer(base, model.arrays, data), data, recency)
            parts, relations = item_item_parts(model.arrays, data), model.arrays["ranker.relations"]
            signals = ranker_signals(base, parts, relations, data)
            lists = gather_candidates(first_stage, signals, data, wanted)
            found += [lists] if lists else []
            if (n_lists := sum(len(each.users) for each in found)) >= ENOUGH_LISTS:
                break
        if n_lists < FEWEST_LISTS:
            return 0.0
        if len(found) > 1:
            found = [Candidates(*map(np.concatenate, zip(*found, strict=True)))]
        load_tensorflow()
        from tfkg.models.parts.ranker_fit import train_ranker

        arrays, gain = train_ranker(found[0], self.seed)
        for name, values in arrays.items():
            self.arrays[f"ranker.{name}"][: len(values)] = values
        return gain

    def _held_out_windows(self, valid: Pairs) -> Iterator[tuple["Blend", Pairs]]:
        """Validation, and then earlier windows, each with a first stage that has not seen it.

        A base has seen them all, and would take too long to train again for each.
        """
        yield self, valid
        data = self.data
        for _ in range(EARLIER_WINDOWS if data.window and not self._base else 0):
            data, wanted = data.window_before()
            if not len(wanted) or len(data.positives) < MIN_PAST * len(self.data.positives):
                return
            model = self.from_config(self.get_config() | {"data": data})
            model.adopt(self)
            model.prepare()
            yield model, wanted

    def adopt(self, first: "Blend") -> None:
        self.arrays |= {
            name: each for name, each in first.arrays.items() if name.startswith(("mix", "ranker"))
        }
        if (relations := self.arrays.get("ranker.relations")) is not None:
            graphs = first.data.graph, self.data.graph
            self.arrays["ranker.relations"] = second_stage.carried_over(relations, *graphs)

    def scorer(self) -> BlendScorer:
        return blend_scorer(self._base and self._base.scorer(), self.arrays, self.data)


def _base_for(data: TrainingData) -> str | None:
    if data.window and data.task == "rank":
        recent_users = np.unique(data.positives.users[data.ages <= data.window.days])
        return "kglight" if len(recent_users) >= USERS_FOR_BASE else None
    return "sasrec" if data.sequential else "kglight"
