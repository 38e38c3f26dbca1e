import pytest
from playwright.sync_api import expect

from tests.support.lab import get_chart_column, open_run, store_records, wait_for_condition

UNTRACED, PURE_ES, ALTERNATING = range(1, 4)


@pytest.fixture(scope="module", autouse=True)
def runs(site):
    store_records(
        site,
        f"""
def add_es_generations(run, numbers, **metrics):
    add_generations(run, numbers, species_sizes=[[1, 150]], threshold=None, **metrics)

def get_details(number):
    return {{"weight_means": [number, -number], "weight_stds": [0.5, 0.25]}}

run = add_generations(make_run(pk={UNTRACED}), range(1, 31))
add_es_generations(run, range(31, 61))
add_es_generations(make_run(pk={PURE_ES}, algorithm="es"), range(1, 21), details=get_details)
run = make_run(pk={ALTERNATING})
for first in (1, 31):
    add_generations(run, range(first, first + 10))
    add_es_generations(run, range(first + 10, first + 30), details=get_details)
""",
    )


def expect_phase_charts(page, *names):
    charts = page.locator(".phase-charts .chart:visible")
    expect(charts).to_have_count(len(names))
    for chart, name in zip(charts.all(), names, strict=True):
        expect(chart).to_have_attribute("data-chart", name)
        expect(chart.locator(".plot-note")).to_be_hidden()


def get_generations(page, chart):
    return page.evaluate("(name) => charts[name].points.map(({ number }) => number)", chart)


def test_home_page_has_a_chart_for_each_phase(page):
    page.goto("/")
    expect_phase_charts(page, "species", "weights")


def test_alternating_phases_are_drawn_without_gaps(page):
    open_run(page, ALTERNATING)
    assert get_generations(page, "species") == [*range(1, 11), *range(31, 41)]
    assert get_chart_column(page, "species") == list(range(1, 21))
    assert get_chart_column(page, "weights") == list(range(11, 51))
    assert get_chart_column(page, "weights", 1)[:2] == [10.5, 11.5]
    axis_map = "charts.species.data.axisMap"
    assert page.evaluate(f"[5, 10, 11, 20].map((x) => {axis_map}.toValue(x))") == [5, 10, 31, 40]
    assert page.evaluate(f"[5, 20, 35].map((n) => {axis_map}.toPosition(n))") == [5, 10, 15]


def test_dragging_a_phase_chart_zooms_to_its_generations(page):
    open_run(page, ALTERNATING)
    plot = page.locator("[data-chart=species] .u-over")
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 12.5 / 19, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 16.5 / 19, box["y"] + 40, steps=3)
    page.mouse.up()
    wait_for_condition(page, "charts.fitness.points.length < 60")
    assert get_generations(page, "fitness") == list(range(33, 39))
    expect_phase_charts(page, "species")


def test_pure_evolution_strategy_shows_nothing_about_species(page):
    open_run(page, PURE_ES)
    expect_phase_charts(page, "weights")
    expect(page.locator("[data-chart=threshold]")).to_be_hidden()
    expect(page.get_by_role("heading", name="Species of the newest")).to_be_hidden()
    expect(page.get_by_role("heading", name="What the evolution strategy does")).to_be_visible()


def test_run_without_traced_weights_shows_the_variation_of_fitness(page):
    open_run(page, UNTRACED)
    expect_phase_charts(page, "species", "variation")
    assert get_generations(page, "species") == list(range(1, 31))
    assert get_chart_column(page, "variation", -1) == [0.5] * 30
