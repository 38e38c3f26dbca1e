from playwright.sync_api import expect

from tests.support import boards
from tests.support.arena import PASSWORD
from tests.support.browser import find_accessibility_violations

PLAY_SCRIPTED_MOVES_CODE = """
from games.players import load_player
from tests.support.arena import create_user, get_bundled_path, play_action, start_bundled_match
match = start_bundled_match("2048", user=create_user("ada"))
player = load_player(get_bundled_path("2048", "master"))
for _ in range(130):
    play_action(match, player.move(match.position["player"]["board"]))
print(match.get_absolute_url())
"""


def test_scripted_game_is_excluded_while_its_player_watches(page, site):
    page.goto(f"/account/sign-in/?next={site.run_shell(PLAY_SCRIPTED_MOVES_CODE)}")
    page.locator("[name=username]").fill("ada")
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    boards.expect_connected(page)
    page.get_by_role("button", name="End game").click()
    page.get_by_role("dialog").get_by_role("button", name="End game").click()
    expect(page.locator("[data-exclusion]")).to_contain_text("“Master” at depth 1")
    expect(page.locator("[data-ranked]")).to_have_text("Excluded")
    expect(page.locator("[data-standing]")).to_be_empty()
    assert find_accessibility_violations(page) == []

    page.goto("/leaderboard/?game=2048")
    expect(page.locator("#people")).to_contain_text("Nobody is here yet")
    expect(page.get_by_role("link", name="See why")).to_be_visible()
    assert find_accessibility_violations(page) == []
