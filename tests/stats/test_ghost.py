from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from validlens.stats import ghost
from validlens.stats.sides import compare_groups, rater_residuals


@pytest.fixture
def case(case):
    return partial(case, "ghost")


@pytest.fixture
def panel(case):
    given, _ = case("ncs")
    probs, table = np.array(given["probs"]), np.array(given["ratings_item_by_annotator"], dtype=float)
    items, raters = np.nonzero(~np.isnan(table))
    labels = table[items, raters].astype(int)
    scores = ghost.nonconformity(probs)
    return SimpleNamespace(
        probs=probs,
        items=items,
        raters=raters,
        labels=labels,
        counts=ghost.label_counts(items, labels, probs.shape),
        scores=scores,
        rated=scores[items, labels],
        own=probs.argmax(axis=1),
        groups=np.array(given["groups"]),
    )


def test_nonconformity(case, panel):
    case("ncs")[1](ncs=panel.scores)
    # The least probable label that nobody chose, or the least probable of all if each was chosen.
    rows, unchosen = np.arange(6), (panel.probs + 2 * (panel.counts > 0)).argmin(axis=1)
    case("model_uncertainty")[1](uncertainty=panel.scores[rows, panel.own])
    case("ghost_label_variants")[1](
        most_likely=panel.scores.min(axis=1),
        least_likely=panel.scores.max(axis=1),
        unchosen_label=unchosen,
        has_unchosen=ghost.is_ghost(panel.counts, unchosen),
        unchosen=panel.scores[rows, unchosen],
    )


def test_ordered_labels_score_by_distance():
    assert ghost.nonconformity(np.eye(5)[[1]], ordinal=True).tolist() == [[0.25, 0, 0.25, 0.5, 0.75]]


def test_ghost_rate(case, panel):
    ghosts = ghost.is_ghost(panel.counts, panel.own)
    case("ghost_rate")[1](model_label=panel.own, ghost=ghosts, rate=ghosts.mean())


def test_ghost_rate_at_a_fixed_panel_size(case, panel):
    rates = np.array([ghost.ghost_chance(panel.counts, panel.own, size) for size in (1, 2, 3)]).mean(axis=2)
    case("rarefied_ghost_rate")[1](m=[1, 2, 3], model=rates[:, 0], human=rates[:, 1])


def test_agreement_and_isolation(case, panel):
    isolation = 1 - panel.counts / panel.counts.sum(axis=1, keepdims=True)  # The share who chose another label.
    modal, each = 1 - isolation.min(axis=1), isolation[panel.items, panel.labels]
    mean = np.average(panel.scores, weights=panel.counts, axis=1)
    case("agreement_isolation")[1](
        modal_share=modal,
        mean_ncs=mean,
        isolation=each,
        r_item=np.corrcoef(mean, modal)[0, 1],
        r_rating=np.corrcoef(panel.rated, each)[0, 1],
    )


def test_vectors_as_published(case, panel):
    vectors = ghost.annotator_vectors(panel.rated, panel.raters)
    case("annotator_vectors")[1](vectors=vectors)
    vector = ghost.published_ghost_vector(panel.probs, panel.counts)
    cosines = ghost.cosine(vectors, vector)
    index = ghost.published_group_index(cosines, panel.groups == 0)
    case("ghost_vector_as_coded")[1](ghost_vector=vector, cosine=cosines, group_index=index)
    case("ghost_vector_on_score_scale")[1](ghost_vector=ghost.ghost_vector(panel.probs, panel.counts))
    given, check = case("cosine_is_scale_blind")
    check(cosine=ghost.cosine(np.array(given["u"]), np.array(given["v"])))


def test_vectors_are_undefined_without_the_items_they_need():
    probs = np.array([[0.9, 0.1]])
    assert ghost.ghost_vector(probs, np.array([[2, 0]])) is None
    assert ghost.published_ghost_vector(probs, np.array([[0, 2]])) is None
    assert np.isnan(ghost.cosine(np.zeros(3), np.ones(3)))


def test_group_gap(case, panel):
    residuals = rater_residuals(panel.rated, panel.items, panel.raters, 6)
    (side,) = compare_groups(residuals, {"group": ["a" if group else "b" for group in panel.groups]}, smallest=3)
    case("group_gap")[1](annotator_residual=residuals, gap=side.gap, p_value=side.p_value)
