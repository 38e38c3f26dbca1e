import re

import pytest
from playwright.sync_api import expect

from neuroweb.learn.steps import STEPS
from tests.support.browser import PHONE, find_accessibility_violations

FIGURE_URL = "**/figure.json?*"


def open_step(page, slug):
    """Open a step, wait for its figure, and return the figure's summary."""
    page.goto(f"/learn/{slug}/")
    page.wait_for_selector(".figure[data-shown]", timeout=180_000)
    return page.locator(".figure-summary")


def check_page(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert find_accessibility_violations(page) == []


def test_guest_on_a_phone_completes_every_step(new_page):
    page = new_page(**PHONE, color_scheme="dark")
    page.goto("/")
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Learn").tap()
    expect(page.locator(".step-cards li")).to_have_count(len(STEPS))
    check_page(page)
    page.get_by_role("link", name="Start").tap()

    for step in STEPS:
        expect(page.get_by_role("heading", level=1)).to_have_text(step.title)
        figure = page.locator(".figure[data-shown]")
        figure.wait_for(timeout=180_000)
        initial_query = figure.get_attribute("data-shown")
        button = figure.locator("button:not([aria-disabled=true])").last
        button.tap()
        expect(figure).not_to_have_attribute("data-shown", initial_query)
        if button.inner_text() == "Show a solution":
            expect(figure).to_have_attribute("data-state", "solved")
        check_page(page)
        page.locator(".step .button.primary").tap()
    expect(page).to_have_url("/play/")


def test_keyboard_moves_the_boundary_and_keeps_the_focus(page):
    summary = open_step(page, "perceptron")
    boundary = page.locator(".plane .boundary")
    initial_path, slider = boundary.get_attribute("d"), page.get_by_label("Weight of width")
    slider.focus()
    for _ in range(12):
        page.keyboard.press("ArrowLeft")
    expect(page.locator(".figure")).to_have_attribute("data-shown", re.compile("width_weight=-3&"))
    expect(summary).to_have_text("100 of 100 flowers right.")
    expect(slider).to_be_focused()
    assert boundary.get_attribute("d") != initial_path
    check_page(page)


def test_training_plays_from_the_first_epoch_until_a_control_is_used(page):
    page.clock.install()
    open_step(page, "hidden-layers")
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3600)
    epoch = page.get_by_label("Epochs of training")
    page.get_by_role("button", name="Train").click()
    expect(epoch).to_have_value("1")
    page.clock.run_for(800)
    expect(epoch).to_have_value("11")
    page.get_by_role("slider", name="Hidden neurons").fill("4")
    page.clock.run_for(800)
    expect(epoch).to_have_value("11")


def test_mutations_accumulate_and_can_be_undone(page):
    summary, neurons = open_step(page, "mutation"), page.locator(".diagram .neuron")
    for _ in range(2):
        page.get_by_role("button", name="Add a neuron").press("Enter")
    expect(neurons).to_have_count(3)
    expect(page.locator(".diagram .link.added")).to_have_count(2)
    check_page(page)
    page.get_by_role("button", name="Undo").press("Enter")
    expect(neurons).to_have_count(2)

    page.get_by_role("button", name="Change weights").focus()
    for _ in range(35):
        page.keyboard.press("Enter")
    expect(summary).to_contain_text("That was the last of 30")
    page.get_by_role("button", name="Start again").press("Enter")
    expect(neurons).to_have_count(1)


@pytest.mark.parametrize(
    ("status", "text"), [(202, "compiles"), (429, "Too many requests"), (502, "Trying again")]
)
def test_unavailable_figure_says_why_and_then_shows_the_latest_controls(page, status, text):
    page.route(FIGURE_URL, lambda route: route.fulfill(status=status, headers={"Retry-After": "1"}))
    page.goto("/learn/perceptron/")
    expect(page.locator(".figure-summary")).to_contain_text(text)
    page.get_by_role("button", name="Show a solution").click()
    page.unroute(FIGURE_URL)
    expect(page.locator(".figure-summary")).to_have_text("100 of 100 flowers right.")


def test_link_leads_a_guest_to_a_real_run_and_its_terms_to_the_glossary(new_page):
    page = new_page(**PHONE)
    page.goto("/learn/genes/")
    page.get_by_role("link", name="See a real run").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Example: XOR")
    expect(page.locator(".genome-card")).to_contain_text("4 of 4 cases right", timeout=180_000)
    page.get_by_role("link", name="Champion ↓").tap()
    expect(page.locator(".genome-card")).to_be_in_viewport()

    page.locator("[data-chart=species]").get_by_role("link", name="Species").click()
    expect(page.locator(":target")).to_contain_text("A group of networks with similar genes")
    check_page(page)
