import re

import pytest
from playwright.sync_api import expect

from tests.support import boards
from tests.support.browser import (
    PHONE,
    find_accessibility_violations,
    sign_in,
    upload_oversized_file,
)
from tests.support.site import Site


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    options = ["--host", "0.0.0.0", "--no-demo", "--no-worker"]
    with Site(tmp_path_factory.mktemp("site"), *options) as site:
        yield site


def test_student_plays_signs_up_and_starts_run_as_experimenter(site, new_page):
    assert re.search(rf"Network: +http://(?!127\.|0\.)\S+:{site.port}/", site.output)
    classroom_url = f"http://teacher.test:{site.port}"

    student = boards.start_match(new_page(base_url=classroom_url, **PHONE), "2048")
    assert student.evaluate("isSecureContext") is False
    boards.play_slide(student, boards.swipe_board)
    match_url = student.url
    student.get_by_role("link", name="Sign in").tap()
    student.get_by_role("link", name="Sign up").tap()
    student.wait_for_url(re.compile("/sign-up/"))
    assert find_accessibility_violations(student) == []
    student.get_by_label("Name").fill("Šárka")
    student.get_by_label("Password", exact=True).fill("a-test-password")
    student.get_by_label("Password again").fill("a-test-password")
    student.get_by_role("button", name="Sign up").tap()
    student.wait_for_url(match_url)
    boards.expect_connected(student)
    boards.play_slide(student, boards.swipe_board)

    teacher = new_page(base_url=classroom_url)
    sign_in(teacher)
    teacher.goto("/admin/accounts/user/")
    teacher.get_by_role("row", name="Šárka").get_by_role("checkbox").check()
    teacher.select_option("[name=action]", label="Make selected accounts Experimenters")
    teacher.get_by_role("button", name="Go").click()
    expect(teacher.get_by_text("can now start runs")).to_be_visible()

    student.goto("/account/")
    assert find_accessibility_violations(student) == []
    assert student.evaluate("document.documentElement.scrollWidth") == 360
    student.get_by_role("link", name="Admin").tap()
    student.get_by_role("link", name="Start a run").first.tap()
    student.get_by_label("Start xor", exact=True).tap()
    expect(student.get_by_role("button", name="Stop run")).to_be_visible()


def test_double_click_signs_up_and_form_in_other_tab_stays_valid(page):
    page.goto("/play/")
    other_tab = page.context.new_page()
    other_tab.goto("/account/sign-up/")
    other_tab.get_by_label("Name").fill("grace")
    other_tab.get_by_label("Password", exact=True).fill("a-test-password")
    other_tab.get_by_label("Password again").fill("a-test-password")
    # The second click aborts the first navigation while the server hashes the password.
    other_tab.get_by_role("button", name="Sign up").evaluate(
        "button => { button.click(); setTimeout(() => button.click(), 50); }"
    )
    expect(other_tab.get_by_text("Welcome, grace")).to_be_visible()

    page.locator("form[method=post] button").first.click()
    boards.expect_connected(page)
    expect(page.get_by_role("link", name="grace")).to_be_visible()


def test_browser_shows_reason_for_oversized_upload(page, tmp_path):
    upload_oversized_file(page, tmp_path)
    expect(page.get_by_text("That upload is too large")).to_be_visible()
