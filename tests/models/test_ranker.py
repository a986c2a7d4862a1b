"""The blend's second stage, on logs in which the next item follows from the last."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import tfkg
from benchmarks.log_shapes import series
from tests.helpers import ask_each, close, frame, naive_unit, named_pairs
from tests.serving.mixed_requests import assert_answers, mixed_batches
from tfkg.data.events import DAY
from tfkg.data.kg.tf_idf import hashed_tf_idf, tf_idf
from tfkg.data.split import TrainingData, Window
from tfkg.models import blend
from tfkg.models.blend import Blend
from tfkg.models.parts.ranker_fit import train_ranker
from tfkg.models.parts.second_stage import carried_over
from tfkg.models.parts.transitions import Lately, SoonAfter, SoonBefore
from tfkg.runs import storage
from tfkg.scoring import scorers
from tfkg.scoring.lists import Filters, lists_by_block
from tfkg.scoring.query import Query
from tfkg.scoring.ranker import CANDIDATES, perceptron
from tfkg.scoring.recency import rhythm_signals
from tfkg.solvers.candidates import Candidates

LOG, EPISODES = series(800, np.random.default_rng(0), n_series=25)
DATA = tfkg.Data.from_frames(LOG, items=EPISODES)
SPLITS = {"next": {"split": "leave-last-out"}, "dated": {"horizon": 14, "repeats": "yes"}}
USERS = [str(n) for n in range(0, 800, 50)]


def train(data=DATA, **options):
    return tfkg.train("blend", data, verbose=False, **{"base": None} | options)


@pytest.fixture(scope="module", params=["next", pytest.param("dated", marks=pytest.mark.slow)])
def run(request, tmp_path_factory):
    base = {"base": "mf", "dim": 8, "epochs": 2} if request.param == "dated" else {}
    return train(out=tmp_path_factory.mktemp("two") / "run", **SPLITS[request.param], **base)


@pytest.mark.slow
def test_the_ranker_finds_the_order_that_the_first_stage_cannot():
    two, one = (train(split="leave-last-out", ranker=flag, refit=False) for flag in (True, False))
    assert two.metrics["test"]["ndcg@10"] > 1.15 * one.metrics["test"]["ndcg@10"]
    assert two.record.ranker_gain > 0.15 and one.record.ranker_gain is None
    assert two.recommend(history=["20", "21", "40", "41"])["item_id"][0] == "42"
    assert two.recommend(history=["40", "41", "20", "21"])["item_id"][0] == "22"


def test_a_saved_run_gives_the_same_lists_and_metrics(run):
    again = tfkg.load_run(run.path)
    assert again.pipeline.ranker
    pd.testing.assert_frame_equal(again.recommend("7"), run.recommend("7"))
    assert again.evaluate([10, 20])["test"] == pytest.approx(run.metrics["test"])


def test_lists_are_the_same_in_the_smaller_blocks_of_a_large_catalogue(run, monkeypatch):
    def lists():
        blocks = lists_by_block(run.pipeline, np.arange(100), Filters(), 10)
        return np.concatenate([scores for _, _, scores in blocks])

    usual = lists()
    monkeypatch.setattr(scorers, "FLOATS_PER_BLOCK", 9 * run.data.n_items)
    assert scorers.ranked_users_per_block(run.data.n_items) == 9
    close(lists(), usual, 1e-4)


def test_a_saved_run_lists_without_a_pass_over_the_events_or_the_graph(run):
    again = tfkg.load_run(run.path)
    again.recommend("7")
    assert "positive_events" not in vars(again.data) and "model" not in vars(again.fitted)
    assert "with_inverses" not in vars(again.data.graph)
    # NumPy's take copies a whole table that is stored by column.
    assert all(each.flags.c_contiguous for each in again.data.derived_arrays.values())


def test_what_a_run_derived_from_its_rows_can_be_deleted(run):
    Path(shutil.copytree(run.path, "run"), storage.DERIVED).unlink()
    saved, bare = tfkg.load_run(run.path), tfkg.load_run("run")
    for user in USERS[:4]:
        pd.testing.assert_frame_equal(saved.recommend(user), bare.recommend(user), check_exact=True)
    assert "steps_back" in bare.data.derived_arrays
    for name, values in bare.data.derived_arrays.items():
        np.testing.assert_array_equal(saved.data.derived_arrays[name], values)


def test_a_listed_item_has_its_pair_s_score_whatever_the_filter(run):
    for user in USERS[:4]:
        listed = run.recommend(user)
        close(run.score([user] * 10, listed["item_id"]), listed["score"], 1e-4)
        few = run.recommend(user, allow=listed["item_id"][::3])
        close(few["score"], listed["score"][::3], 1e-4)


def test_items_outside_the_candidates_follow_them_in_their_first_order(run):
    pipeline, query = run.pipeline, Query(np.arange(5))
    first, final = pipeline.score(query), pipeline.grid(query.users)
    ranked = np.take_along_axis(final, np.argsort(-first, kind="stable"), 1)
    assert (ranked[:, :CANDIDATES].min(axis=1) >= ranked[:, CANDIDATES]).all()
    assert (np.diff(ranked[:, CANDIDATES:]) <= 0).all()
    assert (np.diff(ranked[:, :CANDIDATES]) > 0).any()


def test_the_stages_share_their_parts_scores_and_get_the_same(run):
    scorer, query = run.scorer, Query(np.arange(0, 800, 50), shared={})
    shared = scorer.rerank(scorer.score(query), query)
    assert set(query.shared) == set(scorer.parts)
    close(shared, scorer.grid(query.users))


def test_the_export_agrees_with_added_items_and_a_long_tail(run):
    new = pd.DataFrame({"item_id": ["special"], "series": ["series1"]})
    run = run.add_items(new).with_long_tail(0.2)
    served = tf.saved_model.load(str(run.export("export"))).signatures
    users, history = [*USERS, "nobody"], ["20", "special", "41", "40", "41"]
    lists = served["serving_default"](user_id=tf.constant(users))
    close(lists["scores"], [run.recommend(user)["score"] for user in users], 1e-3)
    typed = served["recommend_for_history"](history=tf.constant([[*history, ""], [""] * 6]))
    close(typed["scores"][0], run.recommend(history=history)["score"], 1e-3)
    close(typed["scores"][1], run.recommend("nobody")["score"])
    items = ["special", *map(str, range(len(USERS) - 1))]
    pairs = served["score"](user_id=tf.constant(USERS), item_id=tf.constant(items))
    close(pairs["scores"], run.score(USERS, items), 1e-3)


def test_a_reason_names_the_episode_before(run):
    named = []
    for user in USERS:
        best = run.recommend(user, 1, repeats="no")["item_id"][0]
        explanation = run.explain(user, best)
        named.append(explanation.summary.startswith(f"Same series as {int(best) - 1}: series"))
    assert np.mean(named) >= 0.5


def lists_of(signal_strength):
    rng = np.random.default_rng(0)
    signals, scores = rng.normal(5, 3, (600, 30, 3)).astype("f4"), rng.normal(size=(600, 30))
    utility = scores + signal_strength * np.abs(signals[..., 0] - 5) + rng.gumbel(size=scores.shape)
    hits = utility == utility.max(axis=1, keepdims=True)
    return Candidates(np.arange(600), scores.astype("f4"), hits, np.ones(600, int), signals)


def test_it_learns_a_signal_that_no_weight_could_use_and_drops_noise():
    arrays, gain = train_ranker(lists_of(1), 0)
    low, middle, high = perceptron(np.array([[[0, 5, 5], [5, 5, 5], [10, 5, 5]]], "f4"), arrays)[0]
    assert gain > 0.3 and min(low, high) > middle + 2
    assert train_ranker(lists_of(0), 0) == ({}, 0)


def test_little_data_gets_no_ranker(toy):
    run = train(toy)
    assert run.record.ranker_gain == 0 and run.pipeline.ranker is None


def test_transitions_by_hand():
    rows = [("u", "a", 1), ("u", "c", 2), ("u", "b", 3), ("v", "a", 1), ("v", "b", 2)]
    data = tfkg.Data.from_frames(
        frame(rows, "timestamp"), valid=frame([("v", "c", 3)], "timestamp")
    )
    train = tfkg.split_data(data).train
    expected = np.array([[0, 1.7 / 3, 6**-0.5], [0, 0, 0], [0, 6**-0.5, 0]])
    close(SoonAfter(train).similar_items(2).toarray(), expected)
    close(SoonBefore(train).similar_items(2).toarray(), expected.T)
    close(SoonAfter(train).similar_items(1).toarray()[0], [0, 1.7 / 3, 0])


def test_hashed_vectors_keep_cosines_and_relations_keep_their_names(toy):
    graph, n_items = toy.graph, len(toy.catalogue.item_ids)
    exact, (hashed, _) = tf_idf(graph, n_items, n_items), hashed_tf_idf(graph, n_items, None)
    assert np.std(hashed @ hashed.T - (exact @ exact.T).toarray()) < 0.15
    genres, _ = hashed_tf_idf(graph, n_items, graph.relation_ids.get_loc("genre"))
    close(genres, naive_unit(genres))
    assert len(np.unique(genres.round(4), axis=0)) == 8
    widest = np.append(graph.widest_relations(n_items), -1)
    genre_only = tfkg.data.Graph(graph.triples[:0], graph.entity_ids, pd.Index(["genre"]))
    expected = [-1 if n < 0 else int(graph.relation_ids[n] != "genre") for n in widest]
    assert carried_over(widest, graph, genre_only).tolist() == expected


def test_an_earlier_window_is_the_split_of_a_log_that_ended_sooner():
    split = tfkg.split_data(DATA, horizon=14, repeats="no")
    past, wanted = split.later[0].train.window_before()
    assert past.window == split.train.window
    assert named_pairs(past.catalogue, past.pairs) == named_pairs(
        split.train.catalogue, split.train.pairs
    )
    assert named_pairs(past.catalogue, wanted) == named_pairs(split.train.catalogue, split.valid)


def test_rhythms_by_hand_and_lately_leaves_the_data_alone():
    days = {"a": [0, 4, 8], "b": [0, 6]}
    rows = [("u", item, 16e8 + DAY * day) for item in days for day in days[item]]
    data = tfkg.Data.from_frames(frame(rows, "timestamp"))
    window = Window(16e8 + 10 * DAY, 1)
    train = TrainingData(data.catalogue, data.graph, data.pairs, events=data.events, window=window)
    since, share, gap, visits = rhythm_signals(train)
    close([np.expm1(since), share, np.expm1(gap)], [[0, 1], [3 / 4, 2 / 4], [4, 6]])
    close(np.exp(visits), 4)
    lately = Lately(replace(train, window=window._replace(days=0.5))).similar_items(2).toarray()
    assert (lately > 0).tolist() == [[True, False]] * 2 and train.positives.items.tolist() == [0, 1]


@pytest.mark.slow
def test_few_users_in_a_window_get_no_base_and_a_ranker_from_several(monkeypatch):
    data = tfkg.split_data(DATA, horizon=3).train
    assert Blend(data).network is None
    monkeypatch.setattr(blend, "USERS_FOR_BASE", 10)
    assert Blend(data).settings.base == "kglight"
    assert train(horizon=3, test_share=0, refit=False).record.ranker_gain > 0
    monkeypatch.setattr(blend, "EARLIER_WINDOWS", 0)
    assert train(horizon=3, test_share=0, refit=False).record.ranker_gain == 0


@pytest.mark.slow
def test_whole_requests_pass_the_filters_before_the_ranker(run):
    run = run.add_items(pd.DataFrame({"item_id": ["special"], "series": ["series1"]}))
    items, conditions = ["special", "20", "21", "41"], ["series=series1", "series=series24"]
    batches = mixed_batches(USERS[:3], items, conditions, 12)
    requests = [["recommend", batch] for batch in batches]
    (answers,) = ask_each([run.export("export")], requests, client="native")
    for batch, answer in zip(batches, answers, strict=True):
        assert_answers(run, batch, answer)
    assert len(run.recommend("0", 15, where={"series": "series24"}, repeats="yes")) == 15
    assert run.recommend("0", 1, history=["100", "101"], repeats="no")["item_id"][0] == "102"
