"""Brings the run.json of an earlier format up to the current one. The file is left as it is."""

from typing import Any

# Settings that a model has gained, with the values that a run which lacks them had in effect.
SETTINGS_BEFORE: dict[str, dict[str, Any]] = {
    "blend": {"ranker": False},
    "kcnr": {"candidate_attention": False},
    "kecain": {"sampled": False, "neighbours": 8, "intent_form": "gate", "head_form": "product"},
    "kgin": {"sampled": False, "neighbours": 8},
    "kglight": {"sampled": False},
    "lightgcn": {"sampled": False},
    "rp3beta": {"shrinkage": 0.0},
}


def migrate(fields: dict[str, Any]) -> None:
    settings = fields["settings"]
    models = [(fields["model"], settings)]
    if "base_settings" in settings:
        models.append((settings["base"], settings["base_settings"]))
    for model, own in models:
        own |= SETTINGS_BEFORE.get(model, {}) | own
