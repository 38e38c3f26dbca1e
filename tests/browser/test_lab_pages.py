import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, find_accessibility_violations
from tests.support.lab import store_records
from tests.support.site import Site

COMPARISON_URL = "/runs/compare/?run=1&run=2&run=3&run=4"


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), "--no-demo", "--no-worker") as site:
        yield site


@pytest.fixture(scope="module", autouse=True)
def store_runs(site):
    store_records(
        site,
        """
for number in range(1, 31):
    run = make_run({"population": 100 + number % 2}, seed=number, status="paused")
    add_generations(run, range(1, 9))
parents = [make_document([make_link(0, 0, 2)]), make_document([make_link(1, 1, 2)])]
add_species(run, best=add_champion(run, parents=parents))
add_champion(Run.objects.get(pk=1), document=make_dense_document())
""",
    )


def test_selection_across_pages_opens_shareable_comparison(page, new_page):
    page.goto("/runs/")
    page.get_by_label("Compare xor #30").check()
    page.get_by_role("link", name="Next").click()
    page.get_by_label("Compare xor #1", exact=True).check()
    page.get_by_role("button", name="Compare 2").click()
    expect(page.locator(".plot-note")).to_have_js_property("hidden", True)
    page.locator("select[name=y]").select_option("best_fitness")
    page.wait_for_url("**y=best_fitness**")

    second_page = new_page()
    second_page.goto(page.url)
    expect(second_page.locator(".chart h2")).to_have_text("Best fitness")
    expect(second_page.locator(".legend li")).to_have_text(
        ["1. population=101", "2. population=100"]
    )


def test_row_refresh_preserves_selection(site, page):
    page.goto("/runs/")
    row = page.locator("[data-run='29']")
    row.get_by_role("checkbox").check()
    store_records(site, "Run.objects.filter(pk=29).update(status='stopped')")
    expect(row).to_contain_text("stopped")
    expect(row.get_by_role("checkbox")).to_be_checked()


def test_filter_deselects_hidden_runs(page):
    page.goto("/runs/")
    page.get_by_label("Compare xor #30").check()
    page.get_by_label("Compare xor #28").check()
    page.get_by_role("searchbox").fill("28")
    page.get_by_role("button", name="Search").click()
    page.get_by_role("button", name="Compare 1").click()
    page.wait_for_url("**/compare/?run=28")


def test_back_restores_list_controls(page):
    page.goto("/runs/")
    page.locator("select[name=sort]").select_option("oldest")
    page.wait_for_url("**sort=oldest**")
    page.go_back()
    expect(page.locator("select[name=sort]")).to_have_value("")


def test_comparison_keeps_budget_until_axis_changes_and_back_restores_controls(page):
    page.goto(f"{COMPARISON_URL}&budget=450")
    page.get_by_label("Log scale").click()
    page.wait_for_url("**log=on**")
    expect(page.get_by_role("heading", name="after 450 evaluations")).to_be_visible()
    page.locator("select[name=x]").select_option("number")
    expect(page.get_by_role("heading", name="after 8 generations")).to_be_visible()
    assert "budget" not in page.url

    page.go_back()
    expect(page.locator("select[name=x]")).to_have_value("evaluations")
    page.go_back()
    expect(page.get_by_label("Log scale")).not_to_be_checked()


def test_restoring_from_back_forward_cache_resets_controls(page):
    """Playwright disables that cache, so the test sends the event of a restored page."""
    page.goto(COMPARISON_URL)
    page.get_by_label("Log scale").evaluate("checkbox => checkbox.checked = true")
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    expect(page.get_by_label("Log scale")).not_to_be_checked()


def test_verdict_is_within_phone_viewport(new_page):
    page = new_page(**PHONE)
    page.goto(COMPARISON_URL)
    box = page.locator(".verdict .badge").bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= 360


@pytest.mark.parametrize(
    ("zoom", "new_x", "expected"),
    [([1.2, 1.4], [0, 1, 2, 3], [1, 2]), ([1, 3], [0, 1, 2], [1, 2]), ([2, 3], [0, 1], [0, 1])],
    ids=["between two points", "partly outside new data", "outside new data"],
)
def test_zoomed_chart_always_shows_data(page, zoom, new_x, expected):
    page.goto(COMPARISON_URL)
    x_range = page.evaluate(
        """async ([range, x]) => {
          const { Chart } = await import("/static/evolution/charts/chart.js");
          const chart = new Chart(document.querySelector(".chart"), {lines: [{colour: "red"}]});
          chart.draw({x: [0, 1, 2, 3], lines: [[5, 6, 7, 8]], range});
          chart.draw({x, lines: [x]});
          await new Promise(requestAnimationFrame);
          return [chart.plot.scales.x.min, chart.plot.scales.x.max];
        }""",
        [zoom, new_x],
    )
    assert x_range == expected


@pytest.mark.parametrize(
    ("chart", "labels", "dashed_count"),
    [("size", {"Links", "Mean links"}, 2), ("species", {"Born", "Extinct"}, 0)],
)
def test_png_legend_has_dashes_and_marker_keys(page, chart, labels, dashed_count):
    page.goto("/runs/30/")
    expect(page.locator(f"[data-chart={chart}] .plot-note")).to_be_hidden()
    page.evaluate(
        """() => {
          const prototype = CanvasRenderingContext2D.prototype;
          const { fillText, stroke } = prototype;
          window.png = {labels: [], dashedCount: 0};
          prototype.fillText = function (...args) {
            if (!this.canvas.isConnected) png.labels.push(args[0]);
            fillText.apply(this, args);
          };
          prototype.stroke = function (...args) {
            if (!this.canvas.isConnected && this.getLineDash().length) png.dashedCount++;
            stroke.apply(this, args);
          };
        }"""
    )
    with page.expect_download():
        page.locator(f"[data-chart={chart}] [data-save]").click()
    png = page.evaluate("png")
    assert labels <= set(png["labels"])
    assert png["dashedCount"] == dashed_count


def test_logarithmic_axis_of_positive_values_has_no_negative_tick(page):
    page.goto("/runs/")
    ticks = page.evaluate(
        """async () => {
          const { LogScale, padRange } = await import("/static/evolution/charts/axes.js");
          const scale = new LogScale([0, 1e-14, 1]);
          return scale.getTicks(...padRange(0, scale.transform(1))).map(scale.invert);
        }"""
    )
    assert (min(ticks), len(ticks) >= 3) == (0, True)


def test_species_merged_into_other_ribbon_gets_no_marker(page):
    page.goto("/runs/")
    markers = page.evaluate(
        """async () => {
          const { stackSpecies } = await import("/static/evolution/charts/species.js");
          const generations = [[1], [1, 2], [1, -1], [1, 2], [1]];
          const points = generations.map((ids) => ({
            species_sizes: ids.map((id) => [id, 5]),
            other_species: ids.includes(-1) ? [2] : [],
          }));
          return stackSpecies(points).markers.map(({index, isCreation}) => [index, isCreation]);
        }"""
    )
    assert markers == [[0, True], [4, False]]


def test_dense_diagram_filters_weak_links_and_highlights_hovered_neuron(page):
    page.goto("/genomes/2/")
    page.get_by_label("Hide weak links").fill("90")
    expect(page.locator(".link.filtered")).to_have_count(540)
    page.locator("[data-neuron='50']").hover()
    link_count = page.locator("[data-source='50'], [data-target='50']").count()
    assert link_count > 0
    expect(page.locator(".link.highlighted")).to_have_count(link_count)


def test_home_page_labels_replay(page):
    page.goto("/")
    expect(page.locator("[data-part=label]")).to_have_text("Replay")
    toggle = page.locator("[data-part=toggle]")
    toggle.click()
    expect(toggle).to_have_text("Play")


@pytest.mark.parametrize(
    ("url", "scheme"),
    [
        ("/", "light"),
        ("/runs/", "dark"),
        ("/runs/30/", "light"),
        ("/runs/30/species/1/", "dark"),
        ("/genomes/1/", "light"),
        (COMPARISON_URL, "dark"),
    ],
)
def test_page_fits_phone_without_accessibility_violations(new_page, url, scheme):
    page = new_page(**PHONE, color_scheme=scheme)
    page.goto(url)
    expect(page.locator(".plot-note:visible")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert find_accessibility_violations(page) == []
