import pytest

from games.competitions.export import escape_text
from games.competitions.ranking import compute_ranks


def test_exact_scores_tie_only_when_equal():
    assert compute_ranks([3, 2, 2, 1], [None] * 4) == [(1, 1, 1), (2, 2, 3), (2, 2, 3), (4, 4, 4)]
    assert compute_ranks([], []) == []


def test_ties_within_noise_do_not_chain():
    scores = [10, 9, 8, 0]
    ranks = compute_ranks(scores, [(score - 1, score + 1) for score in scores])
    assert ranks == [(1, 1, 2), (2, 1, 3), (3, 2, 3), (4, 4, 4)]


def test_margins_that_face_each_other_decide():
    assert compute_ranks([10, 5], [(7, 99), (-99, 9)])[0].worst == 2
    assert compute_ranks([10, 5], [(7, 99), (-99, 8.9)])[0].worst == 1


@pytest.mark.parametrize(
    "name", ["=1+1", "+A1", "-A1", "@SUM", "007", "1e5", ".5", "TRUE", "Mar-1"]
)
def test_name_that_a_spreadsheet_would_convert_is_escaped(name):
    assert escape_text(name) == f"'{name}"


@pytest.mark.parametrize("name", ["Šárka", "ada.l@school", "Marie2", "Trueman", "_x"])
def test_other_names_are_unchanged(name):
    assert escape_text(name) == name
