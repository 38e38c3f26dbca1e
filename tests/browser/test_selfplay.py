import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, find_accessibility_violations

LAST_MATRIX = """
import json
from evolution.models import Generation
rows = Generation.objects.filter(run={run_id}, details__has_key="champion_matrix")
print(json.dumps(rows.latest("number").details["champion_matrix"]))
"""


@pytest.fixture(scope="module")
def run_id(site):
    options = ["--seed", 1, "--threads", 1, "--generations", 40, "--set", "population=16", "--json"]
    return json.loads(site.run("evolve", "tictactoe-selfplay", *options).splitlines()[-1])["run"]


def test_run_page_shows_the_champion_matrix_and_offers_a_match(site, run_id, new_page):
    matrix = json.loads(site.run_shell(LAST_MATRIX.format(run_id=run_id)))
    scores = [score for row in matrix["scores"] for score in row]
    page = new_page(**PHONE)
    page.goto(f"/runs/{run_id}/")

    expect(page.locator(".matrix i")).to_have_count(len(scores))
    expect(page.locator("[data-readout]")).to_contain_text(
        f"in {sum(score > 0.5 for score in scores)} of {len(scores)} pairs"
    )
    expect(page.locator("[data-chart=rating] .plot-note")).to_be_hidden()
    expect(page.locator(".thumbnails figure")).to_have_count(6)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert find_accessibility_violations(page) == []

    page.locator(".matrix i").first.click()
    expect(page.locator("[data-readout]")).to_contain_text(
        f"generation {matrix['generations'][1]} took"
    )

    page.get_by_label("Champion shown").press("Home")
    expect(page.locator("[data-empty]")).to_contain_text("a second champion")
    expect(page.locator(".matrix")).to_be_hidden()

    page.get_by_role("button", name="Play against it").click()
    page.wait_for_url("**/play/**")


def test_matrix_is_fetched_when_the_points_omit_its_generation(run_id, page):
    page.goto(f"/runs/{run_id}/")
    expect(page.locator(".matrix")).to_be_visible()

    # Generation 1 has one champion, so its matrix has no pair.
    page.evaluate(
        "(detail) => document.dispatchEvent(new CustomEvent('generations-changed', { detail }))",
        {"numbers": [2], "details": [{"champion_matrix_generation": 1}], "position": 0},
    )

    expect(page.locator(".matrix")).to_be_hidden()
    expect(page.locator("[data-empty]")).to_contain_text("a second champion")


def test_genome_page_has_thumbnails_and_no_matrix(run_id, page):
    page.goto(f"/runs/{run_id}/")
    page.get_by_role("link", name="See its genes").click()
    page.wait_for_url("**/genomes/**")
    expect(page.locator(".thumbnails figure")).to_have_count(6)
    expect(page.locator(".selfplay-progress")).to_have_count(0)
