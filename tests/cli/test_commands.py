import json
from pathlib import Path

import pytest

from tests.helpers import python, write
from tfkg import train
from tfkg.models import MODELS


def test_train_evaluate_and_export(tfkg):
    printed = tfkg(
        "train", "mf", "--data", "toy", "--epochs", 2, "--set", "dim=8", "--export", "served"
    )
    metrics = json.loads(Path("runs/mf-toy-1/metrics.json").read_text())
    assert f"{metrics['test']['recall@20']:.4f}" in printed
    assert "popular" in printed
    assert " No. " in printed
    assert json.loads(tfkg("evaluate", "runs/mf-toy-1", "--json"))["test"] == metrics["test"]
    assert "recall@5" in tfkg("evaluate", "runs/mf-toy-1", "-k", 5)
    assert tfkg("export", "runs/mf-toy-1", "--to", "served").strip() == "served/2"


def test_data_and_models_as_json(tfkg):
    counts = json.loads(tfkg("data", "toy", "--json"))
    assert [counts[key] for key in ("users", "items", "interactions", "triples")] == [
        400,
        240,
        6400,
        744,
    ]
    assert [model["name"] for model in json.loads(tfkg("models", "--json"))] == list(MODELS)
    assert "masked_intents" in tfkg("models", "KeCAIN")


def test_titles_are_not_markup_or_terminal_codes(tfkg):
    files = {
        "interactions.csv": "user_id,item_id\nu,a\nu,b\nu,c\nv,b\n",
        "items.csv": "item_id,title\na,[red]x[/b] :smile: \x1b[2J\n",
    }
    tfkg("train", "popular", "--data", write("shop", files), "--out", "run")
    assert "[red]x[/b] :smile:  [2J" in tfkg("recommend", "run", "--user", "v")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train kecian", "Did you mean 'kecain'"),
        ("train mf --data toy --set dims=3", "Did you mean 'dim'"),
        ("train mf --data toy --set seed=3", "Unknown setting 'seed'"),
        ("train mf --data toy --set dim", "KEY=VALUE"),
        ("train mf --data toy --seed -1", "seed must be"),
        ("train mf --data no/where", "no folder"),
        ("evaluate nothing", "is not a run"),
        ("recommend {run}", "Give --user ID, --history ID or both"),
        ("recommend {run} --user user1 -k 0", "k must be"),
        ("recommend {run} --all --output x.txt", ".csv or .parquet"),
    ],
)
def test_mistakes_get_a_message_and_leave_nothing(tfkg, saved_run, arguments, message):
    assert message in tfkg(*arguments.format(run=saved_run.path).split(), status=1)
    assert not list(Path().glob("*/*"))


@pytest.mark.parametrize("arguments", ["--help", "data toy", "recommend {run} --user user1"])
def test_light_commands_load_no_tensorflow(saved_run, arguments):
    result = python("-X", "importtime", "-m", "tfkg", *arguments.format(run=saved_run.path).split())
    assert "tfkg.cli" in result.stderr
    assert "tensorflow" not in result.stderr


def test_a_title_that_the_terminal_cannot_show(tfkg):
    files = {"interactions.csv": "user,item\nu,é\nu,b\nu,c\nv,b\n"}
    tfkg("train", "popular", "--data", write("shop", files) / "interactions.csv", "--out", "run")
    assert (
        "?"
        in python("-m", "tfkg", "recommend", "run", "--user", "v", PYTHONIOENCODING="ascii").stdout
    )


def test_histories_limits_and_reasons(tfkg, saved_run):
    write(".", {"stock.txt": "film21\nfilm29\nfilm2\n"})
    asking = ["recommend", saved_run.path, "--history", "film5", "--history", "film13"]
    limits = ["--allow-file", "stock.txt", "--exclude", "film21"]
    listed = json.loads(tfkg(*asking, *limits, "--explain", "--json"))
    assert [row["item_id"] for row in listed] == ["film29", "film2"]
    assert listed[0]["reasons"][0]["path"][0]["head"] in ("film5", "film13")
    assert "-> director5 <-directed_by- Space No. 29" in tfkg(*asking, *limits, "--explain")
    assert "Give --user ID" in tfkg(*asking, "--all", status=1)
    assert "Space" in tfkg("similar", saved_run.path, "--item", "film5", "-k", 1)


@pytest.mark.parametrize(
    "arguments", ["recommend --user user1 -k 1 --explain", "report --output report.html"]
)
def test_commands_that_load_tensorflow_late_do_so_quietly(arguments, saved_run):
    command, *options = arguments.split()
    assert not python("-m", "tfkg", command, saved_run.path, *options).stderr


@pytest.mark.slow
@pytest.mark.parametrize("study", ["compare", "tune", "reproduce"])
def test_importing_a_study_prints_nothing(study):
    assert not python("-c", f"from tfkg import {study}").stderr


def test_an_unknown_user_gets_popular_items(tfkg, saved_run):
    listed = json.loads(tfkg("recommend", saved_run.path, "--user", "nobody", "--json"))
    assert [row["score"] for row in listed] == sorted(saved_run.data.popularity)[:-11:-1]


def test_a_blend_lists_for_a_history_and_explains_without_tensorflow(toy):
    run = train("blend", toy, out="run", epochs=1, dim=8, ranker=False, verbose=False)
    assert run.record.settings["base"] == "kglight"
    script = """
import sys, tfkg
run = tfkg.load_run("run")
assert run.explain("user7", "film3").reasons
print(*run.recommend(history=["film5", "film13"])["score"])
assert "tensorflow" not in sys.modules
"""
    scores = list(map(float, python("-c", script).stdout.split()))
    assert scores == pytest.approx(run.recommend(history=["film5", "film13"])["score"].tolist())


def test_a_known_user_s_list_loads_no_slow_library(saved_run):
    script = f"""
import sys, tfkg, tfkg.cli
tfkg.load_run({str(saved_run.path)!r}).recommend("user7")
print(*{{"scipy", "clevercsv", "chardet", "fsspec", "tensorflow"}} & set(sys.modules))
"""
    assert not python("-c", script).stdout.split()
