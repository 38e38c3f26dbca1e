import pytest
from django.db import connection

from evolution.models import Run
from evolution.web.comparison import compare_runs
from evolution.web.comparison.history import SAMPLE_COUNT, RunHistory
from tests.support.records import add_champion, add_generations, make_run

pytestmark = pytest.mark.django_db

SIGNATURE = {"inputs": ["a", "b"], "outputs": ["c"]}


def make_group(population, offsets, generation_count=10, **fields):
    """Make a run for each offset, whose test score is the generation number plus that offset."""
    return [
        add_generations(
            make_run({"population": population}, seed=seed, **fields),
            range(1, generation_count + 1),
            strength=lambda number, offset=offset: number + offset,
            evaluations=lambda number: number * population,
        )
        for seed, offset in enumerate(offsets)
    ]


def compare_stored_runs(runs, budget=None, axis="number"):
    return compare_runs(runs, axis, "strength", budget)


def get_labels(runs):
    return [group.label for group in compare_stored_runs(runs).groups]


def test_runs_that_differ_only_in_seed_or_budget_form_one_group():
    runs = make_group(50, [0, 0]) + make_group(60, [0])
    runs[1].max_generations = 99
    comparison = compare_stored_runs(runs)

    assert get_labels(runs) == ["population=50", "population=60"]
    assert [result.seed_count for result in comparison.results] == [2, 1]
    assert comparison.config_differences == [("population", [50, 60])]


def test_label_names_only_differences_within_the_same_preset():
    runs = make_group(50, [0]) + make_group(60, [0]) + make_group(70, [0], preset="other")
    assert get_labels(runs) == ["xor, population=50", "xor, population=60", "other"]


@pytest.mark.parametrize(
    ("field", "values", "prefixes"),
    [
        ("algorithm", ["", "es"], ["algorithm=neat", "algorithm=es"]),
        ("task_fingerprint", ["a" * 64, ""], ["task_fingerprint=aaaaaaaa", "no task_fingerprint"]),
        (
            "task_signature",
            [SIGNATURE, SIGNATURE | {"inputs": ["b", "a"]}, SIGNATURE | {"inputs": ["a"]}],
            ["task_signature=2→1", "task_signature=2→1", "task_signature=1→1"],
        ),
        ("ancestor", [None, {"a": 1}, {"a": 2}], ["no ancestor", "ancestor=", "ancestor="]),
    ],
)
def test_field_separates_and_labels_groups(field, values, prefixes):
    runs = [run for value in values for run in make_group(50, [0, 1], **{field: value})]
    labels = get_labels(runs)
    assert len(set(labels)) == len(values)
    assert all(label.startswith(prefix) for label, prefix in zip(labels, prefixes, strict=True))


def test_blank_algorithm_is_grouped_with_presets_own():
    assert get_labels(make_group(50, [0]) + make_group(50, [0], algorithm="neat")) == ["xor"]


def test_verdicts_separate_clear_differences_from_noise():
    runs = make_group(50, range(5)) + make_group(51, range(1, 6)) + make_group(52, range(20, 25))
    runs += make_group(53, range(-25, -20)) + make_group(54, [99])
    comparison = compare_stored_runs(runs)
    verdicts = [result.difference.verdict for result in comparison.results[1:]]
    assert verdicts == ["within noise", "stronger", "weaker", "too few seeds"]
    assert comparison.results[2].difference.p_value == pytest.approx(4 * 2 / 252)
    assert comparison.required_seed_count == 5


def test_budget_is_the_largest_that_all_runs_cover():
    runs = make_group(50, [0]) + make_group(100, [0])
    comparison = compare_stored_runs(runs, axis="evaluations")
    assert comparison.budget == 500
    assert [result.test_score.value for result in comparison.results] == [10, 5]

    assert compare_stored_runs(runs, 200, "evaluations").results[1].test_score.value == 2
    assert compare_stored_runs(runs, 0, "evaluations").results[1].test_score.value == 1
    assert compare_stored_runs(runs, 900, "evaluations").is_budget_clamped


def test_solved_run_keeps_its_score_and_does_not_limit_the_budget():
    comparison = compare_stored_runs(
        make_group(50, [0]) + make_group(60, [100, 100], 3, solved=True)
    )
    result = comparison.results[1]

    assert comparison.budget == 10
    assert (result.test_score.value, result.solved_count, result.solution_cost.value) == (103, 2, 3)
    assert comparison.chart["groups"][1]["quartiles"][1][-1] == 103


@pytest.mark.parametrize(("budget", "expected"), [(2, 0), (3, 1), (8, 2), (9, 3), (None, 2)])
def test_solved_count_respects_the_budget(budget, expected):
    runs = [make_group(50, [0] * 3, 3 * (seed + 1), solved=True)[seed] for seed in range(3)]
    assert compare_stored_runs(runs, budget).results[0].solved_count == expected


def test_run_that_continued_after_solving_counts_from_its_first_solution():
    [run] = make_group(50, [0], solved=True)
    for generation, solved in [(1, False), (4, True), (8, True)]:
        add_champion(run, generation, assessment={"summary": "", "solved": solved})
    assert [compare_stored_runs([run], budget).results[0].solved_count for budget in (3, 4)] == [
        0,
        1,
    ]
    assert compare_stored_runs([run], axis="evaluations").results[0].solution_cost.value == 200


def test_solution_cost_uses_stored_solved_generation():
    runs = make_group(50, [0], solved=True, solved_generation=6)
    assert compare_stored_runs(runs, axis="evaluations").results[0].solution_cost.value == 300


def test_repeated_seed_counts_once():
    result = compare_stored_runs(make_group(50, [0]) + make_group(50, [1])).results[0]
    assert (result.seed_count, result.test_score.margin) == (1, None)


def test_quartiles_end_at_the_groups_last_generation():
    chart = compare_stored_runs(
        make_group(50, [0, 10, 20, 30, 400], 2) + make_group(60, [0], 3)
    ).chart
    assert chart["grid"] == [0, 1, 2, 3]
    assert chart["groups"][0]["quartiles"] == [
        [None, 11, 12, None],
        [None, 21, 22, None],
        [None, 31, 32, None],
    ]


@pytest.mark.parametrize(
    ("baseline_fields", "fields"),
    [
        ({}, {"preset": "gone", "task": "gone"}),
        ({"task_fingerprint": "a"}, {"task_fingerprint": "b"}),
    ],
)
def test_scores_on_different_scales_are_not_tested(baseline_fields, fields):
    runs = make_group(50, range(4), **baseline_fields) + make_group(50, range(50, 54), **fields)
    assert compare_stored_runs(runs).results[1].difference is None


def test_test_score_is_exact_in_a_long_downsampled_run():
    numbers = [*range(1, SAMPLE_COUNT + 1), *range(288, 2000, 32), *range(2000, 3001)]
    history = RunHistory(add_generations(make_run(), numbers), "number", "strength")
    for budget in [*range(1, 3000, 37), 3000]:
        assert history.get_test_score(budget) == max(n for n in numbers if n <= budget)


def test_generations_stored_after_loading_a_live_run_are_ignored():
    [run] = make_group(50, [0], status="running")
    add_generations(Run.objects.get(pk=run.pk), [11, 12])
    assert compare_stored_runs([run]).results[0].test_score.value == 10


@pytest.mark.sqlite_only
def test_database_work_does_not_grow_with_run_length():
    def count_instructions(generation_count):
        runs = make_group(50, [0], generation_count)
        calls = []
        connection.connection.set_progress_handler(lambda: calls.append(1), 100)
        try:
            compare_stored_runs(runs, 5000, "evaluations")
        finally:
            connection.connection.set_progress_handler(None, 0)
        return len(calls)

    assert count_instructions(5000) < 1.2 * count_instructions(500)
