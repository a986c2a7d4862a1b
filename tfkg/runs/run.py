"""A trained model with all that is needed to use it."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tfkg.backend import load_tensorflow
from tfkg.console import say
from tfkg.data import Graph, ReadOptions, Split, TrainingData
from tfkg.data.catalogue import Catalogue
from tfkg.data.protocol import Repeats
from tfkg.errors import TfkgError, unknown
from tfkg.evaluation.evaluator import PARTS, Evaluator, Part, Result
from tfkg.files import PathLike, scratch_beside
from tfkg.inference import queries
from tfkg.inference.cold_items import Additions
from tfkg.inference.explanation import Explanation
from tfkg.inference.output import write_lists
from tfkg.inference.pipeline import Pipeline
from tfkg.inference.queries import Ids, Where, check_k
from tfkg.inference.vectors import Vectors, vectors_of, write_vectors
from tfkg.interrupts import interrupts_after_tracing
from tfkg.runs import storage
from tfkg.runs.fitted import FittedModel
from tfkg.runs.folders import claimed
from tfkg.runs.held import Arrays, save_arrays
from tfkg.runs.record import Metrics, RunMetadata
from tfkg.scoring.lists import lists_by_block
from tfkg.scoring.recency import recent_popularity, with_recency
from tfkg.scoring.scorers import Scorer

if TYPE_CHECKING:
    from tfkg.data.io.formats import TableLike
    from tfkg.data.kg.paths import PathFinder

MAX_LONG_TAIL = 10
NO_FIT_BEFORE_REFIT = (
    "This run was refitted on held-out rows, and has not kept the fit before that, which alone "
    "can score them. Train it again, with --overwrite, and it will keep both."
)


@dataclass(eq=False, repr=False)
class Run:
    """What `train` and `load_run` return.

    Attributes:
        metrics: {"validation": {...}, "test": {...}}, with keys such as "recall@20".
        record: how the run was made.
        path: the folder that it is saved in, if any.
        rows: of a dated log, for an update to add to.
        test_result: as training scored it. A reopened or altered run has none.
    """

    record: RunMetadata
    metrics: Metrics
    split: Split
    fitted: FittedModel
    additions: Additions | None = None
    path: Path | None = None
    rows: Arrays | None = None
    test_result: Result | None = field(default=None, init=False)

    def __repr__(self) -> str:
        return f"Run({self.record.model} on {self.record.data})"

    @property
    def data(self) -> TrainingData:
        """What the final model was trained on."""
        return self.fitted.data

    @cached_property
    def model(self) -> Any:
        """The Keras model. A saved run builds it, and loads TensorFlow, on first use."""
        load_tensorflow()
        from tfkg.models.core.keras_face import as_keras

        return as_keras(self.fitted.model)

    @property
    def scorer(self) -> Scorer:
        """The model's own scores, by index, for the items that it was trained on."""
        return self.fitted.scorer

    @cached_property
    def pipeline(self) -> Pipeline:
        record, data = self.record, self.data
        return Pipeline(
            with_recency(self.scorer, data, record.recency),
            data,
            self.fitted.split.seen,
            recent_popularity(data, record.baseline_half_lives.get("trending")),
            self.additions,
            record.long_tail,
            record.calibration if record.task == "click" else None,
        )

    @property
    def catalogue(self) -> Catalogue:
        return (self.additions or self.data).catalogue

    @property
    def graph(self) -> Graph:
        return (self.additions or self.data).graph

    def with_long_tail(self, amount: float) -> "Run":
        """The same run with less popular items in its lists: 0 as trained, and 1 far more."""
        if not abs(amount) <= MAX_LONG_TAIL:
            raise TfkgError(f"long_tail must be from -{MAX_LONG_TAIL} to {MAX_LONG_TAIL}.")
        other = replace(self, record=self.record.model_copy(update={"long_tail": amount}))
        if "pipeline" in vars(self):  # what it has worked out need not be worked out again
            other.pipeline = self.pipeline.with_long_tail(amount)
        vars(other).update({name: each for name, each in vars(self).items() if name == "paths"})
        return other

    def evaluate(self, k: int | Sequence[int] = 20, *, baseline: bool | str = False) -> Metrics:
        """Scores validation and test afresh, at any cut-offs, each by a fit that had not seen it.

        Args:
            baseline: score the most-popular model instead, or "trending" or "favourites".
        """
        ks, parts = [check_k(each) for each in np.atleast_1d(k).tolist()], PARTS
        if self.record.refit_on == ["validation"] and not self.fitted.earlier:
            parts = ("test",)
            if not baseline:
                say(f"Only test is scored. {NO_FIT_BEFORE_REFIT}")
        return {part: self.assess(part, ks, baseline).metrics for part in parts}

    def per_user(self, k: int = 20) -> pd.DataFrame:
        """Each scored user's metrics: on test, or on validation if there is no test."""
        part: Part = "test" if self.metrics["test"] else "validation"
        result = self.assess(part, [check_k(k)])
        user_ids = self.fit_without(part).data.catalogue.user_ids[result.users]
        table = pd.DataFrame({"user_id": user_ids, **result.by_user})
        return table.drop(columns="auc", errors="ignore")  # a user's part in it is not theirs

    def fit_without(self, part: Part) -> FittedModel:
        """The last fit that had not seen it."""
        for each in (self.fitted, *self.fitted.earlier[::-1]):
            if part not in each.record.refit_on:
                return each
        raise TfkgError(NO_FIT_BEFORE_REFIT)

    def pipeline_without(self, part: Part) -> Pipeline:
        fitted = self.fit_without(part)
        record = fitted.record.model_copy(update={"long_tail": self.record.long_tail})
        return Run(record, self.metrics, self.split, fitted).pipeline

    def assess(self, part: Part, ks: Sequence[int] = (20,), baseline: bool | str = False) -> Result:
        fitted = self.fit_without(part)
        evaluator, half_lives = (
            Evaluator(fitted.split, self.record.max_users, ks),
            self.record.baseline_half_lives,
        )
        if baseline:
            from tfkg.training.baselines import assess_baseline

            name = "popular" if baseline is True else baseline
            if name not in half_lives:
                raise unknown("baseline of this run", name, half_lives)
            return assess_baseline(name, half_lives[name], self.split, evaluator, part)
        return evaluator.assess(self.pipeline_without(part), part, fitted.record.calibration)

    def recommend(
        self,
        user: str | None = None,
        k: int = 10,
        *,
        history: Ids | None = None,
        allow: Ids | None = None,
        exclude: Ids | None = None,
        where: Where | None = None,
        repeats: Repeats | None = None,
    ) -> pd.DataFrame:
        """The best k items, with columns item_id, title and score.

        Args:
            history: items, oldest first. With a user, they follow that user's own, as a basket.
            allow, exclude: the only items that may be listed, and items that may not.
            where: such as {"brand": ["A", "B"], "stock": "yes"}: any value, in every column.
            repeats: whether items that they have had may be listed; by default as in training.
        """
        query = queries.make_query(self.pipeline, user, history)
        filters = queries.make_filters(self.pipeline, allow, exclude, where, repeats)
        return queries.answer(self.pipeline, query, filters, k)

    def recommend_all(
        self,
        output: PathLike,
        k: int = 10,
        *,
        allow: Ids | None = None,
        exclude: Ids | None = None,
        where: Where | None = None,
        repeats: Repeats | None = None,
    ) -> None:
        """Writes every user's list to a .csv or .parquet file: user_id, item_id, rank, score."""
        filters = queries.make_filters(self.pipeline, allow, exclude, where, repeats)
        blocks = lists_by_block(self.pipeline, np.arange(self.data.n_users), filters, check_k(k))
        write_lists(blocks, self.catalogue, Path(output))

    def similar_items(self, item: str, k: int = 10) -> pd.DataFrame:
        """The k items that the model holds most like this one."""
        query = queries.make_similarity_query(self.pipeline, item)
        return queries.answer(self.pipeline, query, self.pipeline.filters("no"), k)

    @cached_property
    def paths(self) -> "PathFinder":
        from tfkg.data.kg.paths import PathFinder

        return PathFinder(self.graph, len(self.catalogue.item_ids))

    def explain(
        self,
        user: str | None = None,
        item: str | None = None,
        *,
        history: Ids | None = None,
        reasons: int = 3,
    ) -> Explanation:
        """The items of a user's history that add most to `item`'s score, with paths to it."""
        return self.explain_each(user, [item], history=history, reasons=reasons)[0]

    def explain_each(
        self, user: str | None, items: Ids, *, history: Ids | None = None, reasons: int = 3
    ) -> list[Explanation]:
        from tfkg.inference.reasons import explain

        pipeline, found = self.pipeline, self.catalogue.find_items(items)
        query = queries.make_query(pipeline, user, history)
        reads_graph = self.record.model == "blend" or self.fitted.model.reads_graph
        explanations = [
            explain(pipeline, self.paths, query, n, check_k(reasons), reads_graph) for n in found
        ]
        if self.record.model != "blend" and self.fitted.model.network:
            from tfkg.inference.insights import insights

            for item, each in zip(found, explanations, strict=True):
                each.details.update(insights(self.fitted.model, self.scorer, pipeline, query, item))
        return explanations

    def score(self, users: Sequence[str], items: Sequence[str]) -> np.ndarray:
        """The score of each (user, item) pair."""
        return self.pipeline.pairs(*queries.find_pairs(self.catalogue, users, items))

    def predict(self, users: Sequence[str], items: Sequence[str]) -> np.ndarray:
        """The probability of a click on each (user, item) pair, for a run of the click task."""
        if self.record.task != "click":
            raise TfkgError("Only a run of the click task gives probabilities. Use score.")
        pairs = queries.find_pairs(self.catalogue, users, items)
        return self.record.calibration.probabilities(self.with_long_tail(0).pipeline.pairs(*pairs))

    def add_items(
        self,
        items: "TableLike | None" = None,
        *,
        triples: "TableLike | None" = None,
        links: "TableLike | None" = None,
        **options: Any,
    ) -> "Run":
        """A new, unsaved run that also recommends these items, placed by their attributes alone.

        Args:
            items, triples, links: files or frames, as for training.
            **options: see `ReadOptions`.
        """
        from tfkg.data.kg.additions import add_items
        from tfkg.inference.cold_fit import fit_cold_start

        given, notes = {"items": items, "triples": triples, "links": links}, list[str]()
        tables = {role: table for role, table in given.items() if table is not None}
        reading = ReadOptions.of(options)
        catalogue, graph = add_items(self.catalogue, self.graph, tables, reading, notes)
        scorer = fit_cold_start(
            self.data, graph, catalogue.item_ids, len(self.catalogue.item_ids), notes
        )
        for note in notes:
            say(note)
        record = self.record.model_copy(update={"added_items": len(scorer.neighbours)})
        additions = Additions(catalogue, graph, scorer)
        return replace(self, record=record, additions=additions, path=None)

    def export(self, to: PathLike, k: int = 10, *, repeats: Repeats | None = None) -> Path:
        """Writes a SavedModel that returns k items to `to/<next version>`, and returns that."""
        load_tensorflow()
        from tfkg.serving.export import export

        with interrupts_after_tracing():
            return export(self.pipeline, check_k(k), queries.check_repeats(repeats), Path(to))

    def vectors(self, output: PathLike | None = None) -> Vectors:
        """For a vector database. With `output`, it writes users.parquet and items.parquet there."""
        vectors = vectors_of(self.pipeline)
        if output:
            write_vectors(vectors, self.pipeline, Path(output))
        return vectors

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        path = Path(path)
        # A new folder appears whole, or not at all.
        with nullcontext(path) if path.exists() else scratch_beside(path) as target:
            with claimed(target, overwrite) as folder:
                self.write_results(folder, with_data=True)
            if target != path:
                target.rename(path)
        self.path = path

    def write_results(self, folder: Path, with_data: bool = False) -> None:
        """Finishes the run in a folder. The last write marks it finished."""
        storage.write_record(folder, self.record.model_copy(update={"finished": False}))
        if with_data:
            storage.write_split(folder, self.split)
        if self.additions:
            storage.write_additions(folder, self.additions)
        if self.rows is not None:
            save_arrays(folder / storage.ROWS, self.rows)
        self.fitted.write(folder)
        storage.write_json(folder / storage.METRICS, self.metrics)
        storage.write_record(folder, self.record.model_copy(update={"finished": True}))
