"""Metrics and protocols, on plain arrays."""

from tfkg.evaluation.ranking import evaluate_ranking, ranking_metrics
from tfkg.evaluation.scorers import Scorer, VectorScorer, popularity_scorer
from tfkg.evaluation.top_k import top_k, top_unseen

__all__ = [
    "Scorer",
    "VectorScorer",
    "evaluate_ranking",
    "popularity_scorer",
    "ranking_metrics",
    "top_k",
    "top_unseen",
]
