"""Times ranking every item for every user: python -m benchmarks.full_ranking [DATA [MODEL]...]."""

import functools
import sys

import tfkg
from benchmarks.timing import median_seconds
from tfkg.data import Split
from tfkg.evaluation import evaluate_ranking
from tfkg.models import Recommender, model_class


def rank_everything(model: Recommender, split: Split) -> None:
    evaluate_ranking(model.scorer(), split.valid, split.train.pairs, split.train.popularity)


def main(name: str = "ml-100k", *models: str) -> None:
    split = tfkg.split_data(tfkg.load_data(name))
    for each in models or ("mkr", "kgcn", "kcnr"):
        model = model_class(each)(split.train)
        model.ensure_prepared()
        print(f"{each}  {median_seconds(functools.partial(rank_everything, model, split)):.3f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
