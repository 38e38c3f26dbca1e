"""From an empty data directory to a match against a newly evolved champion."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import boards
from tests.support.browser import submit_name_and_password
from tests.support.lab import get_chart_column, open_run
from tests.support.site import wait_until_true


def start_run(page, preset):
    page.goto("/admin/")
    submit_name_and_password(page)
    page.get_by_role("link", name="Start a run").first.click()
    page.get_by_label(f"Settings of {preset}", exact=True).click()
    # Keeps the run active however long the test takes.
    page.uncheck("[name$=stop_when_solved]")
    page.fill("[name=seconds]", "600")
    page.get_by_role("button", name="Start", exact=True).click()
    page.wait_for_url(re.compile(r"/runs/\d+/$"))
    return page.url.split("/")[-2]


def play_tictactoe(page):
    while not boards.is_closed(page):
        boards.play_cell(page, boards.type_cell)


@pytest.mark.parametrize(
    ("preset", "play"), [("tictactoe", play_tictactoe), ("2048", boards.press_keys_until_closed)]
)
def test_admin_starts_run_watches_it_and_plays_its_champion(page, preset, play):
    run_id = start_run(page, preset)
    wait_until_true(page.get_by_role("button", name="Play against it").is_visible)

    open_run(page, run_id)
    initial_count = len(get_chart_column(page))
    wait_until_true(lambda: len(get_chart_column(page)) > initial_count)
    page.get_by_role("button", name="Stop run").click()
    expect(page.locator("[data-panel=status]")).to_contain_text("stopped")

    page.get_by_role("button", name="Play against it").click()
    boards.expect_connected(page)
    play(page)
    expect(
        page.get_by_role("heading", name=boards.fetch_state(page)["result"]["headline"])
    ).to_be_visible()
