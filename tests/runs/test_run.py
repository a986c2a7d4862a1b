import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import tfkg
from tests.helpers import frame, named_pairs, write


def popular(data="toy", **options):
    return tfkg.train("popular", data, verbose=False, **options)


def test_a_reopened_run_is_the_same(saved_run):
    reopened = tfkg.load_run(saved_run.path)
    assert (reopened.record, reopened.metrics) == (saved_run.record, saved_run.metrics)
    assert reopened.evaluate([10, 20]) == saved_run.metrics
    pd.testing.assert_frame_equal(reopened.recommend("user3"), saved_run.recommend("user3"))


def test_never_recommends_a_known_item_from_any_part(saved_run, toy):
    known = named_pairs(toy.catalogue, toy.pairs)
    listed = saved_run.recommend("user3", k=1000)
    assert set(listed["item_id"]) == {
        item for item in toy.catalogue.item_ids if ("user3", item) not in known
    }
    assert listed["score"].is_monotonic_decreasing
    assert listed["title"][0].startswith("Musical")
    np.testing.assert_allclose(
        saved_run.score(["user3"], listed["item_id"][:1]), listed["score"][0], 1e-5
    )


@pytest.mark.parametrize(
    ("name", "read"), [("all.csv", pd.read_csv), ("all.parquet", pd.read_parquet)]
)
def test_all_users_to_a_file(saved_run, name, read):
    saved_run.recommend_all(name, k=3)
    lists = read(name)
    assert list(lists.columns) == ["user_id", "item_id", "rank", "score"]
    assert lists["rank"].tolist() == [1, 2, 3] * 400
    assert (
        lists[lists.user_id == "user7"].item_id.tolist()
        == saved_run.recommend("user7", 3).item_id.tolist()
    )


def test_a_formula_in_a_csv_stays_text():
    pairs = [("u", item) for item in ("=1+1", "-5", "@x", "b")] + [("v", "b")]
    popular(tfkg.Data.from_frames(frame(pairs))).recommend_all("all.csv")
    assert set(pd.read_csv("all.csv")["item_id"]) == {"'=1+1", "-5", "'@x"}


def test_writes_tensorboard_logs(saved_run):
    events = EventAccumulator(str(saved_run.path / "logs/fit")).Reload()
    assert {"loss", "independence", "val_recall@20"} <= set(events.Tags()["tensors"])
    assert len(events.Tensors("loss")) == len(saved_run.record.history)


def test_a_run_is_replaced_only_on_request_and_only_by_a_whole_one():
    popular(out="run", seed=1)
    with pytest.raises(tfkg.TfkgError, match="already holds a run"):
        popular(out="run")
    with pytest.raises(tfkg.TfkgError, match="test share"):
        popular(out="run", overwrite=True, test_share=2)
    assert tfkg.load_run("run").record.seed == 1
    popular(out="run", overwrite=True, seed=2)
    assert tfkg.load_run("run").record.seed == 2
    assert [path.name for path in Path().iterdir()] == ["run"]


def test_the_users_own_files_are_never_overwritten():
    popular(out="run")
    for folder in ("run", "other"):
        write(folder, {"notes.txt": "mine"})
        with pytest.raises(tfkg.TfkgError):
            popular(out=folder, overwrite=True)
        assert Path(folder, "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["run.json", "vectors.npz", "weights.npz", "data/items.parquet"])
def test_a_damaged_file_is_named(saved_run, name):
    path = Path(shutil.copytree(saved_run.path, "run"), name)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(tfkg.TfkgError, match=f"damaged.*{name}"):
        run = tfkg.load_run("run")
        run.recommend("user1"), run.model


def test_saving_a_damaged_run_leaves_the_weights_that_were_there(saved_run):
    good, damaged = (Path(shutil.copytree(saved_run.path, name), "weights.npz") for name in "ab")
    content = good.read_bytes()
    middle = len(content) // 2
    damaged.write_bytes(content[:middle] + b"damage" + content[middle + 6 :])
    with pytest.raises(tfkg.TfkgError, match=r"damaged.*weights\.npz"):
        tfkg.load_run("b").save("a", overwrite=True)
    assert good.read_bytes() == content


def test_a_newer_format_asks_for_an_upgrade():
    write("run", {"run.json": json.dumps({"format": 99})})
    with pytest.raises(tfkg.TfkgError, match="Upgrade tfkg"):
        tfkg.load_run("run")
