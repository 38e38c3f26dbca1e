import re

from playwright.sync_api import expect

from tests.support.browser import find_accessibility_violations, sign_in


def test_run_is_set_up_paused_and_repeated_from_the_admin(page):
    sign_in(page)
    page.goto("/admin/")
    page.get_by_role("link", name="Start a run").click()
    assert find_accessibility_violations(page) == []
    page.get_by_role("link", name="Settings of xor").click()
    assert find_accessibility_violations(page) == []
    page.get_by_label("population", exact=True).fill("10")
    page.get_by_label("stop_when_solved", exact=True).uncheck()
    page.get_by_label("Generations", exact=True).fill("1000000000")
    page.get_by_role("button", name="Start").click()
    expect(page).to_have_url(re.compile("/runs/1/$"))

    page.goto("/admin/evolution/run/1/change/")
    page.get_by_role("button", name="Pause").click()
    page.goto("/admin/evolution/run/1/change/")
    expect(page.locator(".badge")).to_have_text("paused")
    assert find_accessibility_violations(page) == []

    page.get_by_role("link", name="Run again with other seeds").click()
    expect(page.get_by_label("population", exact=True)).to_have_value("10")
    page.get_by_label("Generations", exact=True).fill("5")
    page.get_by_role("button", name="Start").click()
    expect(page).to_have_url(re.compile(r"/runs/compare/\?run=2&run=3&run=4"))

    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto("/admin/evolution/run/")
    assert page.locator(".results").evaluate("table => table.scrollWidth <= table.clientWidth")
