"""A quick answer to "does my graph help?", from closed-form models and validation alone."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tfkg.data import Pairs, Split, TrainingData
from tfkg.evaluation import sample_users
from tfkg.evaluation.evaluator import new_pairs
from tfkg.evaluation.ranking import rank
from tfkg.models.kgknn import KGKNN
from tfkg.models.rp3beta import IN_MIXTURE, RP3Beta
from tfkg.scoring.blending import BlendScorer
from tfkg.scoring.query import Query, UserItems
from tfkg.scoring.recency import trend_signals
from tfkg.scoring.scorers import ItemScorer, Scorer
from tfkg.solvers.mixing import fit_to_rank
from tfkg.studies.comparing.bootstrap import Difference, paired_difference

MAX_RELATIONS = 8
# As many users as this many scores allow, within these limits.
SCORES, USER_LIMITS = 60_000_000, (20, 4000)


def graph_gains(split: Split) -> tuple[float, dict[str | None, Difference]]:
    """NDCG@20 on new items from interactions alone, and what graph neighbours add to it.

    The gains are for the whole graph, under None, and for each of its widest relations alone.
    """
    data, graph = split.train, split.train.graph
    valid = new_pairs(split.valid[split.valid.items < data.n_items], data)
    valid = sample_users(valid, int(np.clip(SCORES // data.n_items, *USER_LIMITS)))
    widest = graph.widest_relations(data.n_items)[:MAX_RELATIONS]
    if not len(widest) or len(np.unique(valid.users)) < USER_LIMITS[0]:
        return 0, {}
    walk = RP3Beta(data, **IN_MIXTURE)
    walk.prepare()
    plain, gains = _ndcg([walk.scorer()], data, valid), {}
    for relation in [None, *widest] if len(widest) > 1 else [None]:
        triples = graph.triples[relation is None or graph.triples[:, 1] == relation].reshape(-1, 3)
        neighbours = KGKNN(replace(data, graph=replace(graph, triples=triples)), neighbours=50)
        neighbours.prepare()
        name = None if relation is None else graph.relation_ids[relation]
        joined = _ndcg([walk.scorer(), neighbours.scorer()], data, valid)
        gains[name] = paired_difference(joined, plain)
    return float(plain.mean()), gains


def _ndcg(models: list[Scorer], data: TrainingData, valid: Pairs) -> pd.Series:
    """Each user's, under a mixture with popularity that was fitted on the other half of them."""
    counts = trend_signals(data) if data.window else [np.log1p(data.popularity)]
    parts = [*models, *(ItemScorer(each, data.n_users) for each in counts)]
    first = np.array([1.0, *[0.2] * (len(parts) - 1)])

    def mixed(weights: np.ndarray) -> BlendScorer:
        return BlendScorer(parts, weights.astype("f4"), np.zeros(2), UserItems.histories(data))

    halves, found = np.unique(valid.users, return_inverse=True)[1] % 2, []
    for half in (0, 1):
        weights = fit_to_rank(
            lambda users: mixed(first).signals(Query(users)),
            np.zeros(data.n_users),
            first,
            data,
            valid[halves != half],
            n_signed=len(counts),
        )
        ranked = rank(mixed(weights), valid[halves == half], data.pairs, [20])[20]
        found.append(pd.Series(ranked.by_user["ndcg"], ranked.users))
    return pd.concat(found)
