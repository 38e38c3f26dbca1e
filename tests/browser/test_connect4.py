import pytest
from playwright.sync_api import expect

from games.connect4 import rules
from tests.support import boards
from tests.support.boards import fetch_state, start_match
from tests.support.browser import PHONE, find_accessibility_violations

READ_COLUMNS_SCRIPT = """columns => columns.map((column) =>
  [...column.querySelectorAll(".cell:has(.disc)")].reverse().map((cell) => cell.dataset.side))"""


def tap_column(page, column):
    page.locator(".column").nth(column).tap()


def type_column(page, column):
    page.keyboard.press(str(column + 1))


def select_column_with_arrows(page, column):
    for key in ["ArrowLeft"] * 7 + ["ArrowRight"] * column + ["Enter"]:
        page.keyboard.press(key)


def fetch_history(page):
    return fetch_state(page)["position"]["history"]


def assert_board_shows(page, history):
    expected = [[] for _ in rules.COLUMNS]
    for ply, digit in enumerate(history):
        expected[int(digit)].append(("Red", "Yellow")[ply % 2])
    assert page.locator(".column").evaluate_all(READ_COLUMNS_SCRIPT) == expected


def play_first_open_column(page, send_input):
    history = fetch_history(page)
    column = rules.get_open_columns(history)[0]
    send_input(page, column)
    expect(page.locator("[data-announcer]")).to_contain_text(
        f"You played column {column + 1}, row {history.count(str(column)) + 1}."
    )
    assert_board_shows(page, fetch_history(page))


def test_touch_and_keyboard_games_survive_reload_and_restart(new_page, site):
    sessions = [
        (start_match(new_page(**PHONE), "Connect Four", "Master"), tap_column),
        (start_match(new_page(), "Connect Four", "Club"), type_column),
        (start_match(new_page(), "Connect Four", "Club"), select_column_with_arrows),
    ]
    expect(sessions[0][0].locator(".title")).to_contain_text("depth 10")
    expect(sessions[1][0].locator(".title")).to_contain_text("depth 4")
    for page, send_input in sessions:
        play_first_open_column(page, send_input)
        expect(page.locator(".disc.falling")).to_have_count(2)
        page.reload()
        boards.expect_connected(page)
        assert_board_shows(page, fetch_history(page))
        expect(page.locator(".disc.falling")).to_have_count(0)

    site.restart()
    for page, send_input in sessions:
        boards.expect_connected(page)
        while not boards.is_closed(page):
            play_first_open_column(page, send_input)
        expect(page.locator("[data-announcer]")).to_contain_text("Four in a row")
        assert page.locator(".winning").count() >= 4

    page, _ = sessions[0]
    assert find_accessibility_violations(page) == []
    page.get_by_role("slider", name="Move shown").fill("3")
    expect(page.locator(".disc")).to_have_count(3)
    assert_board_shows(page, fetch_history(page)[:3])


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
def test_second_player_sees_the_value_of_each_column(new_page, color_scheme):
    page = start_match(new_page(**PHONE, color_scheme=color_scheme), "Connect Four")
    page.get_by_role("button", name="Swap sides").tap()
    expect(page.locator(".match")).to_have_attribute("data-side", "Yellow")
    boards.expect_connected(page)
    expect(page.locator('[data-side="Red"] > .disc')).to_have_count(1)

    page.get_by_role("button", name="Show its thinking").tap()
    page.get_by_role("button", name="Show it", exact=True).tap()
    expect(page.locator(".value:not(:empty)")).to_have_count(7)
    expect(page.get_by_role("button", name="from the bottom Red; value")).to_have_count(1)
    assert find_accessibility_violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 360
