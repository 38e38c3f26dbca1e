import json

import pytest
from playwright.sync_api import expect

from evolution.tasks.alphabet import CIPHER
from tests.support.browser import PHONE, find_accessibility_violations


def evolve_preset(site, preset, *options):
    output = site.run("evolve", preset, "--seed", 1, "--threads", 1, "--json", *options)
    return f"/runs/{json.loads(output.splitlines()[-1])['run']}/"


def show_first_champion(page):
    page.get_by_label("Champion shown").press("Home")


def test_solved_alphabet_encodes_what_the_visitor_types(site, page):
    page.goto(evolve_preset(site, "alphabet"))
    table = page.get_by_label("The network’s code for each letter")
    expect(table.locator("code")).to_have_text(list(CIPHER))

    page.get_by_label("Encode a message").fill("Z <b>")

    expect(page.locator("[data-encoded] code")).to_have_text([CIPHER[25], CIPHER[1]])
    expect(page.locator("[data-summary]")).to_contain_text("none wrongly. 2 characters left out")
    expect(table.locator("mark")).to_have_count(0)

    show_first_champion(page)

    expect(table.locator("mark").first).to_be_visible()
    assert find_accessibility_violations(page) == []


def test_final_boundary_separates_disc_from_ring(site, new_page):
    page = new_page(**PHONE)
    page.goto(evolve_preset(site, "circles-backprop"))
    expect(page.locator(".plane .point")).to_have_count(200)
    expect(page.locator(".plane .wrong")).to_have_count(0)
    expect(page.locator("[data-chart=error] .plot-note")).to_be_hidden()

    left, top, width, height = page.locator(".boundary").evaluate(
        "path => ['x', 'y', 'width', 'height'].map((name) => path.getBBox()[name])"
    )
    # The drawing is 300 wide, the disc 130, and the hole in the ring 180.
    assert (left + width / 2, top + height / 2) == pytest.approx((150, 150), abs=15)
    assert 120 < width < 190
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    show_first_champion(page)

    expect(page.locator(".plane .wrong").first).to_be_visible()


def test_search_shows_its_chromosomes_and_figure_3(site, page):
    quick = ("--set", "training_generations=10", "--set", "comparison_generations=10")
    page.goto(evolve_preset(site, "alphabet-volna", *quick))

    expect(page.locator("[data-distinct]")).to_contain_text("all alike")
    expect(page.locator(".chromosomes i")).to_have_count(30 * 11)
    expect(page.locator("[data-comparison] tbody tr")).to_have_count(6)
    expect(page.locator("[data-comparison]")).to_contain_text("Over 20 seeds")


def test_cart_does_not_autoplay_with_reduced_motion(site, new_page):
    page = new_page(reduced_motion="reduce")
    page.goto(evolve_preset(site, "double-pole"))
    expect(page.locator("[data-clock]")).to_have_text("10.0 s · still up")

    page.locator("[data-double-pole]").get_by_role("button", name="Play").click()

    expect(page.locator("[data-clock]")).not_to_contain_text("still up")


def test_failed_request_hides_previous_champions_visualization_until_retry_succeeds(site, page):
    page.goto(evolve_preset(site, "xor"))
    boundary = page.locator("[data-boundary]")
    expect(boundary).to_be_visible()
    last_id = boundary.get_attribute("data-shown")

    page.route("**/picture.json", lambda route: route.abort())
    show_first_champion(page)
    expect(boundary).to_be_hidden()

    page.unroute("**/picture.json")
    expect(boundary).to_be_visible()
    first_id = page.locator(".genome-card").get_attribute("data-genome")
    assert boundary.get_attribute("data-shown") == first_id != last_id
