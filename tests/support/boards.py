"""Drives the games' boards in a browser."""

import json
from itertools import cycle

from playwright.sync_api import expect

from games.tictactoe import solver
from games.twenty48.rules import legal_actions

ARROWS = ["ArrowLeft", "ArrowDown", "ArrowRight", "ArrowUp"]
SWIPES = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}

READ_TILES = """board => {
  const tiles = Array(16).fill(0);
  for (const tile of board.querySelectorAll(".tile:not(.consumed)")) {
    const [column, row = 0] = tile.style.translate.split(" ").map((part) => parseInt(part) / 100);
    tiles[4 * row + column] += Number(tile.textContent);
  }
  return tiles;
}"""


def start_match(page, game, opponent="Novice"):
    page.goto("/play/")
    page.get_by_role("form", name=game).get_by_label(f"Play against {opponent}").click()
    expect_connected(page)
    return page


def expect_connected(page):
    expect(page.locator(".match")).to_have_attribute("data-connection", "open")


def fetch_state(page):
    """Fetch the match's stored state."""
    html = page.request.get(page.url).text()
    return json.loads(
        html.partition('id="match-state" type="application/json">')[2].partition("<")[0]
    )


def read_tiles(page, role="player"):
    return page.locator(f'[data-board="{role}"]').evaluate(READ_TILES)


def read_marks(page):
    return "".join(page.locator(".cell").evaluate_all("all => all.map(c => c.dataset.mark || '.')"))


def is_closed(page):
    return page.locator(".match").get_attribute("data-phase") == "closed"


def press_arrow(page, direction):
    page.keyboard.press(f"Arrow{direction.title()}")


def swipe_board(page, direction):
    box = page.locator('[data-board="player"]').bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    delta_x, delta_y = SWIPES[direction]
    touch = page.context.new_cdp_session(page)
    for kind, distance in (("touchStart", 0), ("touchMove", 30), ("touchMove", 90)):
        points = [{"x": x + delta_x * distance, "y": y + delta_y * distance}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def play_slide(page, send_input):
    board = page.locator('[data-board="player"]')
    before = board.get_attribute("aria-label")
    send_input(page, legal_actions(read_tiles(page))[0])
    expect(board).not_to_have_attribute("aria-label", before)


def press_keys_until_closed(page):
    keys = cycle(ARROWS)
    while not is_closed(page):
        for _ in range(8):
            page.keyboard.press(next(keys), delay=12)


def type_cell(page, cell):
    page.keyboard.press(str(cell + 1))


def tap_cell(page, cell):
    page.locator(".cell").nth(cell).tap()


def play_cell(page, send_input, choose=lambda board: solver.get_optimal_actions(board)[0]):
    announcer = page.locator("[data-announcer]")
    before = announcer.text_content()
    send_input(page, choose(read_marks(page)))
    expect(announcer).not_to_have_text(before)
