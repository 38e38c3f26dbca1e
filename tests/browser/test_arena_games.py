import re

from playwright.sync_api import expect

from games.tictactoe import rules, solver
from games.tictactoe.rules import get_successors
from tests.support import boards
from tests.support.arena import PASSWORD
from tests.support.boards import (
    fetch_state,
    play_cell,
    play_slide,
    read_marks,
    read_tiles,
    start_match,
)
from tests.support.browser import PHONE, find_accessibility_violations
from tests.support.site import wait_until_true

ADD_LATENCY_SCRIPT = """
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (data) { setTimeout(() => send.call(this, data), 150); };
"""


def choose_worst_cell(board):
    after = get_successors(board)
    return max(after, key=lambda cell: solver.compute_minimax_value(after[cell]))


def shows_stored_position(page):
    position = fetch_state(page)["position"]
    if "board" in position:
        return read_marks(page) == position["board"]
    return all(read_tiles(page, role) == position[role]["board"] for role in position)


def test_keyboard_and_touch_play_survives_reload_and_restart(new_page, site):
    sessions = [
        (start_match(new_page(reduced_motion="reduce"), "2048"), play_slide, boards.press_arrow),
        (start_match(new_page(**PHONE), "2048"), play_slide, boards.swipe_board),
        (start_match(new_page(), "Tic-tac-toe", "Master"), play_cell, boards.type_cell),
        (start_match(new_page(**PHONE), "Tic-tac-toe", "Master"), play_cell, boards.tap_cell),
    ]
    for page, move, send_input in sessions:
        move(page, send_input)
        page.reload()
        boards.expect_connected(page)
        move(page, send_input)
        assert page.evaluate("scrollY") == 0

    watch_page = new_page()
    watch_page.goto("/play/")
    watch_page.get_by_label("Watch Master").click()
    expect(watch_page.locator("[data-status-text]")).to_contain_text("Move")

    site.stop()
    expect(watch_page.locator("[data-status-text]")).to_contain_text("Connection lost")
    watch_page.close()
    race_page = sessions[0][0]
    expect(race_page.get_by_role("alert")).to_contain_text("Reconnecting")
    for key in "wasd":
        race_page.keyboard.press(key)
    site.start()
    wait_until_true(
        lambda: fetch_state(race_page)["number"] == 6 and shows_stored_position(race_page)
    )

    for page, move, send_input in sessions:
        boards.expect_connected(page)
        move(page, send_input)
        assert shows_stored_position(page)
    for page, move, send_input in sessions[2:]:
        while not boards.is_closed(page):
            move(page, send_input)
        expect(page.locator("[data-announcer]")).to_contain_text("A draw")
    boards.press_keys_until_closed(race_page)
    expect(race_page.locator("[data-announcer]")).to_contain_text("You scored")
    assert shows_stored_position(race_page)
    assert race_page.evaluate("scrollY") == 0


def test_latency_drops_no_key_and_second_tab_synchronizes(page):
    page.add_init_script(ADD_LATENCY_SCRIPT)
    start_match(page, "2048")
    second = page.context.new_page()
    second.goto(page.url)
    boards.expect_connected(second)
    for key in boards.ARROWS * 5:
        page.keyboard.press(key, delay=1000 / 15)
    wait_until_true(lambda: fetch_state(page)["number"] == 20)
    wait_until_true(lambda: shows_stored_position(page) and shows_stored_position(second))


def test_phone_can_start_resign_and_share_replay(new_page):
    page = new_page(**PHONE, reduced_motion="reduce")
    page.goto("/")
    page.get_by_role("link", name="Play a champion").tap()
    page.get_by_role("form", name="2048").get_by_role("button", name="Play Novice").tap()
    boards.expect_connected(page)
    first_board = read_tiles(page)
    box = page.locator('[data-board="player"]').bounding_box()
    assert box["width"] >= 0.9 * 360
    assert box["y"] + box["height"] < 740

    play_slide(page, lambda page, way: page.locator(f".direction-pad [value={way}]").tap())
    assert page.evaluate("document.getAnimations().length") == 0
    expect(page.locator("[data-announcer]")).to_contain_text(re.compile(r"New \d in row"))
    assert find_accessibility_violations(page) == []
    page.get_by_role("button", name="End game").tap()
    page.get_by_role("button", name="Keep playing").tap()
    play_slide(page, boards.swipe_board)
    page.get_by_role("button", name="End game").tap()
    page.get_by_role("dialog").get_by_role("button", name="End game").tap()
    expect(page.get_by_role("heading", name="Novice won")).to_be_in_viewport()

    viewer = new_page(color_scheme="dark")
    viewer.goto(page.url)
    viewer.get_by_label("Move shown").fill("0")
    wait_until_true(lambda: read_tiles(viewer) == read_tiles(viewer, "opponent") == first_board)
    viewer.get_by_role("button", name="Watch its ending").click()
    wait_until_true(
        lambda: (
            read_tiles(viewer) == read_tiles(page) != read_tiles(viewer, "opponent") != first_board
        )
    )


def test_hints_need_confirmation_and_loss_is_reviewed_and_tallied(page):
    start_match(page, "Tic-tac-toe", "Master")
    page.get_by_role("button", name="Show its thinking").click()
    expect(page.get_by_role("dialog")).to_contain_text("unranked")
    page.get_by_role("button", name="Show it", exact=True).click()
    expect(page.locator("[data-ranked]")).to_have_text("Unranked")
    expect(page.locator(".cell[aria-label*=rated]")).to_have_count(9)

    for key in ("ArrowUp", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("[data-announcer]")).to_contain_text("You played top centre. Master played")
    while not boards.is_closed(page):
        play_cell(
            page, lambda page, cell: page.locator(".cell").nth(cell).click(), choose_worst_cell
        )
    expect(page.locator(".winning-line")).to_be_attached()
    expect(page.locator('[data-flag="wrong"]')).to_have_attribute("data-mark", "X")
    expect(page.locator("[data-detail]")).to_contain_text("You lost the game at move 3")
    page.get_by_role("button", name="See the mistake").click()
    expect(page.locator('[data-flag="right"]')).not_to_have_count(0)
    assert read_marks(page).count(".") == 6
    assert find_accessibility_violations(page) == []

    page.get_by_role("button", name="Swap sides").click()
    expect(page.get_by_text("You as O")).to_be_visible()
    expect(page.locator("[data-ranked]")).to_have_text("Ranked")
    expect(page.locator('[data-tally="loss"]')).to_have_text("1")


def test_winning_tile_shows_banner_and_play_continues(page, site):
    key = start_match(page, "2048").url.split("/")[-2]
    site.run_shell(
        "from tests.support.arena import set_board\n"
        f"set_board(Match.objects.get(key='{key}'), [1024, 1024])"
    )
    page.reload()
    page.keyboard.press("a")
    expect(page.locator(".banner")).to_be_visible()
    expect(page.locator("[data-announcer]")).to_contain_text("2048: you win!")
    page.get_by_role("button", name="Keep going").click()
    play_slide(page, boards.press_arrow)
    expect(page.locator(".banner")).to_be_hidden()


def test_watch_page_plays_at_chosen_depth_and_restarts_after_game_over(page):
    for path in ("/leaderboard/", "/players/admin/", "/play/"):
        page.goto(path)
        assert find_accessibility_violations(page) == []
    page.get_by_label("Watch Master").click()
    page.get_by_label("Look-ahead").select_option("2")
    page.get_by_label("Speed").select_option("60")
    page.get_by_role("button", name="New game").click()
    expect(page.locator("[data-status-text]")).to_have_text(re.compile(r"Move \d\d+ at depth 2"))

    page.goto("/play/")
    page.get_by_label("Watch Novice").click()
    status = page.locator("[data-status-text]")
    page.get_by_label("Speed").select_option("240")
    for button in ("Play", "New game"):
        expect(status).to_contain_text("Game over")
        page.get_by_label("Speed").select_option("6")
        page.get_by_role("button", name=button, exact=True).click()
        expect(status).to_have_text(re.compile(r"^Move [1-9]"))
        page.get_by_label("Speed").select_option("240")


def test_run_page_shows_thumbnails_and_starts_match_with_live_chart(page, site):
    run = site.run_shell(
        "from tests.support.arena import make_game_run\n"
        "from tests.support.records import add_generations\n"
        "print(add_generations(make_game_run('tictactoe', 'paused'), [1, 2]).pk)"
    )
    page.goto(f"/runs/{run}/")
    expect(page.locator(".thumbnails figure")).to_have_count(6)
    page.get_by_label("O: it starts").check()
    page.get_by_role("button", name="Play against it").click()
    boards.expect_connected(page)
    assert read_marks(page).count("X") == 1
    expect(page.locator("[data-live-fitness]")).to_be_in_viewport()
    expect(page.locator("[data-ranked]")).to_have_text("Unranked")


def test_match_and_rematch_continue_after_signing_in_from_another_tab(page, site):
    site.run_shell("from tests.support.arena import create_user; create_user('two-tabs')")
    start_match(page, "Tic-tac-toe", "Master")
    play_cell(page, boards.type_cell)
    other_tab = page.context.new_page()
    other_tab.goto("/account/sign-in/")
    other_tab.locator("[name=username]").fill("two-tabs")
    other_tab.locator("[name=password]").fill(PASSWORD)
    other_tab.locator("[name=password]").press("Enter")
    other_tab.wait_for_url("/")
    other_tab.close()

    while not boards.is_closed(page):
        play_cell(page, boards.type_cell)
    expect(page.locator("[data-standing]")).to_contain_text("You have 3 of 18 points")
    page.get_by_role("button", name="Rematch").click()
    expect(page.locator(".match")).to_have_attribute("data-phase", "unplayed")


def test_phone_shows_whole_score_labels_and_the_watch_buttons(new_page, site):
    page = start_match(new_page(**PHONE), "2048", "Master")
    board_box = page.locator('[data-board="player"]').bounding_box()
    site.run_shell(
        f"match = Match.objects.get(key='{page.url.split('/')[-2]}')\n"
        "match.position['player']['score'], match.position['opponent']['score'] = 23456, 88888\n"
        "match.save()"
    )
    page.reload()
    expect(page.locator('[data-score="opponent"]')).to_have_text("88,888")
    is_clipped = "labels => labels.map(label => label.scrollWidth > label.clientWidth)"
    assert page.locator(".score-label").evaluate_all(is_clipped) == [False, False]
    assert page.locator('[data-board="player"]').bounding_box() == board_box

    wait_until_true(lambda: "Watch Master" in page.request.get("/leaderboard/").text())
    page.goto("/leaderboard/")
    expect(page.get_by_label("Watch Master")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_two_champions_play_on_the_games_board(new_page):
    page = new_page(reduced_motion="reduce", **PHONE)
    page.goto("/play/")
    page.get_by_role("form", name="Tic-tac-toe").get_by_text("Watch two champions").click()
    page.locator("select[name=second]").select_option(label="Novice")
    page.get_by_role("button", name="New game").click()
    expect(page.locator("h1")).to_contain_text("against Novice")
    expect(page.locator("[data-count]")).to_contain_text("0 /")
    expect(page.locator("[data-result]")).to_be_hidden()
    page.get_by_label("One move on").click()
    expect(page.locator(".mark")).to_have_count(1)
    page.get_by_label("Move shown").press("End")
    expect(page.locator("[data-result]")).to_be_visible()
    assert rules.is_terminal(read_marks(page))
    assert find_accessibility_violations(page) == []
