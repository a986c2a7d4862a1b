"""The models that both libraries have."""

from typing import Any, NamedTuple


class Rival(NamedTuple):
    """A RecBole model at its defaults, and the settings that give tfkg's its width and depth."""

    recbole: str
    tfkg: str
    shape: dict[str, int]
    uses_graph: bool = True
    recbole_changes: dict[str, Any] = {}


RIVALS = (
    Rival("BPR", "mf", {"dim": 64}, uses_graph=False),
    Rival("LightGCN", "lightgcn", {"dim": 64, "layers": 2}, uses_graph=False),
    # RecBole's 1,000 clusters are more than ml-100k has users.
    Rival("NCL", "ncl", {"dim": 64, "layers": 3, "clusters": 50}, False, {"num_clusters": 50}),
    Rival("CKE", "cke", {"dim": 64}),
    Rival("KGCN", "kgcn", {"dim": 64, "depth": 1, "neighbours": 4}),
    Rival("KGNNLS", "kgnnls", {"dim": 64, "depth": 1, "neighbours": 4}),
    Rival("MKR", "mkr", {"dim": 64, "cross_layers": 1}),
    Rival("RippleNet", "ripplenet", {"dim": 64, "hops": 2, "set_size": 16}),
    Rival("KGIN", "kgin", {"dim": 64, "layers": 2, "intents": 4}),
    Rival("MCCLK", "mcclk", {"dim": 64, "layers": 2}),
)
RACED = ("BPR", "LightGCN", "KGCN", "KGIN")
# By default it ranks 4,096 pairs at a time, which on a large catalogue is one user.
LARGE_EVALUATION_BATCH = {"eval_batch_size": 4_096_000}
# RecBole's batch: 2,048 positives, each with one negative.
EQUAL_BATCH = {"batch_size": 2048, "loss": "bpr"}
