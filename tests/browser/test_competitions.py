import csv
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, find_accessibility_violations, sign_in

PASSWORD = "a-test-password"
POPULATIONS = {"Šárka": 128, "-bo": 64, "007": 200}


def check_page(page):
    assert find_accessibility_violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def create_competition(teacher):
    """Return the join link."""
    sign_in(teacher)
    teacher.get_by_role("link", name="Competitions").click()
    expect(teacher.get_by_text("There is no competition yet")).to_be_visible()
    teacher.get_by_role("link", name="Create a competition").click()
    expect(teacher.get_by_role("link", name="Upload a table")).to_be_visible()
    check_page(teacher)
    teacher.get_by_label("Choose tictactoe", exact=True).click()
    expect(teacher.get_by_text("In your time zone, Europe/Prague")).to_be_visible()
    teacher.get_by_label("Title").fill("Class cup")
    teacher.get_by_label("Description").fill("Evolve a player that never loses.")
    teacher.get_by_label("Deadline").fill("2099-07-01T12:00")
    teacher.get_by_label("Evaluations for each entry").fill("10")
    teacher.get_by_role("button", name="Create competition").click()
    expect(teacher.get_by_text("needs at least 256 evaluations")).to_be_visible()
    expect(teacher.get_by_label("Deadline")).to_have_value("2099-07-01T12:00")
    check_page(teacher)
    teacher.get_by_label("Evaluations for each entry").fill("2560")
    teacher.get_by_role("button", name="Create competition").click()
    expect(teacher.locator("time")).to_have_attribute("datetime", "2099-07-01T10:00:00+00:00")
    return teacher.get_by_label("Join link").input_value()


def sign_up_and_join(student, join_url, name):
    student.goto(join_url)
    student.get_by_role("link", name="Sign up to join").click()
    student.get_by_label("Name").fill(name)
    student.get_by_label("Password", exact=True).fill(PASSWORD)
    student.get_by_label("Password again").fill(PASSWORD)
    student.get_by_role("button", name="Sign up").click()
    student.get_by_role("button", name=f"Join as {name}").click()


def evolve_entry(student, population):
    """Start an entry by a double click, watch it finish, and return its run's URL."""
    student.get_by_role("link", name="New entry").click()
    student.get_by_label("population", exact=True).fill(str(population))
    student.get_by_role("button", name="Start entry").evaluate(
        "button => { button.click(); setTimeout(() => button.click(), 20); }"
    )
    expect(student.locator("[data-panel=status]")).to_contain_text("finished", timeout=180_000)
    run_url = student.url
    student.get_by_role("link", name="Class cup").click()
    return run_url


def test_teacher_and_three_students_get_from_empty_site_to_results(site, new_page):
    teacher = new_page(timezone_id="Europe/Prague")
    join_url = create_competition(teacher)

    students, run_urls = [new_page(**PHONE), new_page(), new_page()], []
    students[0].goto(join_url)
    check_page(students[0])
    for student, (name, population) in zip(students, POPULATIONS.items(), strict=True):
        sign_up_and_join(student, join_url, name)
        run_urls.append(evolve_entry(student, population))
        expect(student.get_by_text("You have 2 of 3 left")).to_be_visible()
    student = students[0]
    student.get_by_role("link", name="New entry").click()
    expect(student.get_by_role("heading", name="Entry 2 of 3")).to_be_visible()
    check_page(student)
    student.get_by_role("link", name="Cancel").click()
    evolve_entry(student, 100)
    student.get_by_label("Choose as final: Entry 1").click()
    expect(student.get_by_role("button", name="Count my best instead")).to_be_visible()
    check_page(student)
    assert [student.request.get(url).status for url in run_urls] == [200, 404, 404]

    # The teacher's page has been open since before anyone joined.
    expect(teacher.get_by_role("link", name="Entry 1")).to_have_count(3)
    check_page(teacher)
    teacher.get_by_role("link", name="Entrants").click()
    expect(teacher.get_by_role("link", name=re.compile(r"Entry \d"))).to_have_count(4)
    check_page(teacher)
    teacher.get_by_role("link", name="Competitions").first.click()
    expect(teacher.get_by_role("heading", name="Live board")).to_be_visible()
    check_page(teacher)

    site.restart()
    teacher.get_by_role("link", name="Class cup").first.click()
    teacher.once("dialog", lambda dialog: dialog.accept())
    teacher.get_by_role("button", name="Close now").click()
    for page in (teacher, student):
        expect(page.get_by_role("heading", name="Final standings")).to_be_visible(timeout=180_000)
    check_page(student)
    assert [student.request.get(url).status for url in run_urls] == [200, 200, 200]

    student.get_by_role("link", name="Games").first.click()
    expect(student.get_by_role("heading", name=re.compile("Against"))).to_have_count(2)
    check_page(student)
    student.get_by_label(re.compile("Game 2:")).first.click()
    expect(student.locator("[data-result]")).to_have_text(re.compile("won as|A draw"))
    expect(student.locator("[data-result]")).to_be_visible()
    check_page(student)

    with teacher.expect_download() as download:
        teacher.get_by_role("link", name="Download CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert {row["entrant"]: (row["entry"], row["entries"], row["evaluations"]) for row in rows} == {
        "Šárka": ("1", "2", "2560"),
        "'-bo": ("1", "1", "2560"),
        "'007": ("1", "1", "2400"),
    }
    assert sum(float(row["score"]) for row in rows) == pytest.approx(150)
    assert (rows[0]["rank"], rows[0]["is_final"]) == ("1", "1")
