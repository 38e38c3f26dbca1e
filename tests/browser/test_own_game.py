"""The guide's game, from its file to a finished match and its replay."""

import os

import pytest
from playwright.sync_api import expect

from tests.support.boards import expect_connected, fetch_state
from tests.support.browser import PHONE, find_accessibility_violations, sign_in
from tests.support.own_game import format_game_source, get_guide_source
from tests.support.site import Site

COLUMN_COUNT = 6
MARKUP = "<i>Skip</i>"
BUTTON_METHODS = f"""
def legal_actions(self, state): return [{MARKUP!r}]
def apply_action(self, state, action): return super().apply_action(state, state.index("."))
"""
BUTTON_ARGUMENTS = (
    f"rows=3, columns=2, buttons=[{MARKUP!r}], sides=({MARKUP!r}, 'O'),"
    f"pieces={{'X': Piece({MARKUP!r}, '#000000', '<i'), 'O': Piece('O', '#ffffff')}}"
)


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    sources = {
        "reversi": get_guide_source(),
        "buttons": format_game_source(BUTTON_METHODS, "buttons", BUTTON_ARGUMENTS),
    }
    for name, source in sources.items():
        (directory / f"{name}.py").write_text(source)
    paths = os.pathsep.join(map(str, directory.glob("*.py")))
    with Site(directory, "--no-demo", NEUROWEB_TASKS=paths) as site:
        for name in sources:
            site.run("evolve", name, "--generations", 1, "--set", "population=4", "--threads", 1)
        yield site


def read_board(page):
    return "".join(
        page.locator("[data-board] .cell").evaluate_all("c => c.map(e => e.dataset.piece)")
    )


def tap_action(page, control):
    control.tap()


def type_action(page, control):
    """Reach the control with the arrows or Tab, and press Enter."""
    page.keyboard.press("ArrowUp")
    if control.inner_text() == "Pass":
        page.keyboard.press("Tab")
    else:
        find_index = "e => [...document.querySelectorAll('[data-board] .cell')].indexOf(e)"
        row, column = divmod(control.evaluate(find_index), COLUMN_COUNT)
        row_offset = row - page.locator(":focus").evaluate(find_index) // COLUMN_COUNT
        keys = ["ArrowDown" if row_offset > 0 else "ArrowUp"] * abs(row_offset)
        for key in (*keys, "Home", *["ArrowRight"] * column):
            page.keyboard.press(key)
    expect(control).to_be_focused()
    page.keyboard.press("Enter")


@pytest.mark.parametrize(("options", "send_action"), [(PHONE, tap_action), ({}, type_action)])
def test_match_is_played_to_the_end_and_replayed(new_page, options, send_action):
    page = new_page(reduced_motion="reduce", **options)
    page.goto("/play/")
    page.get_by_role("form", name="Reversi").get_by_label("Play against").first.click()
    expect_connected(page)
    initial_board = read_board(page)
    expect(page.get_by_role("button", name="c2: empty, playable")).to_be_visible()
    expect(page.get_by_role("button", name="Pass")).to_be_disabled()
    assert find_accessibility_violations(page) == []

    while page.locator("[data-legal]").count():
        send_action(page, page.locator("[data-legal]").first)
        expect(page.locator("[data-pending]")).to_have_count(0)
        expect(page.locator("[data-announcer]")).to_contain_text("You played")

    state = fetch_state(page)
    expect(page.locator("[data-detail]")).to_contain_text(f"Black {read_board(page).count('B')},")
    assert read_board(page) == state["position"]["boards"][-1]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.get_by_role("slider", name="Move shown").fill("0")
    expect(page.locator("[data-last-move]")).to_have_text("No move yet")
    assert read_board(page) == initial_board


def test_run_page_offers_play_and_admin_has_the_form(page):
    page.goto("/runs/1/")
    page.get_by_role("button", name="Play against it").click()
    expect_connected(page)
    sign_in(page)
    page.goto("/admin/evolution/run/add/")
    page.get_by_role("link", name="Settings of reversi").click()
    expect(page.get_by_label("opening_moves", exact=True)).to_have_value("4")


def test_button_is_played_and_labels_stay_text(new_page):
    page = new_page(viewport={"width": 1440, "height": 850})
    page.goto("/play/")
    page.get_by_role("form", name="buttons").get_by_label("Play against").first.click()
    expect_connected(page)
    page.get_by_role("button", name=MARKUP, exact=True).click()
    expect(page.locator("[data-announcer]")).to_contain_text(f"You can only play “{MARKUP}”.")
    expect(page.get_by_role("button", name=f"a1: {MARKUP}")).to_have_text("<i")
    assert read_board(page) == "XO...."
    assert page.locator("main i").count() == 0
