import re

from playwright.sync_api import expect

from tests.support.browser import PHONE, find_accessibility_violations, sign_in
from tests.support.tables import CLASSES, build_csv


def start_table_run(page, target):
    sign_in(page)
    page.goto("/admin/evolution/run/add/")
    page.get_by_role("link", name="Upload a table").click()
    file = {"name": "boxes.csv", "mimeType": "text/csv", "buffer": build_csv(300)}
    page.get_by_label("CSV file").set_input_files(file)
    expect(page.get_by_label("Target")).to_have_value("size")
    page.get_by_label("Target").select_option(target)
    assert find_accessibility_violations(page) == []
    page.get_by_role("button", name="Upload").click()
    page.get_by_label("Generations", exact=True).fill("60")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("[data-panel=status]")).to_contain_text("finished")


def test_uploaded_table_shows_a_confusion_matrix_to_its_owner_only(page, new_page):
    start_table_run(page, "size")
    matrix = page.get_by_role("region", name="Confusion matrix")
    expect(matrix.get_by_role("rowheader")).to_have_text(CLASSES)
    expect(matrix).to_contain_text("Predicted size")
    row_count = sum(map(int, matrix.locator("td").all_inner_texts()))
    expect(page.locator(".lab-header")).to_contain_text(f"and {row_count} test rows")
    expect(page.locator("[data-baseline]")).to_have_text(re.compile(r"^3\d\.\d%$"))
    expect(page.locator("[data-chart=loss] .plot-note")).to_be_hidden()
    expect(page.locator("[data-chart=error]")).to_have_count(0)
    assert find_accessibility_violations(page) == []
    assert new_page().goto(page.url).status == 404


def test_regression_shows_residuals_and_loss_on_the_genome_page(new_page):
    page = new_page(**PHONE)
    start_table_run(page, "area")
    page.locator("[data-card] a[href^='/genomes/']").first.click()
    expect(page).to_have_url(re.compile("/genomes/"))
    for name in ("residuals", "loss"):
        expect(page.locator(f"[data-chart={name}] canvas")).to_be_visible()
        expect(page.locator(f"[data-chart={name}] .plot-note")).to_be_hidden()
    expect(page.get_by_role("region", name="Confusion matrix")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_prediction_form_fits_a_phone_and_clears_its_error(new_page):
    page = new_page(**PHONE)
    start_table_run(page, "size")
    page.get_by_role("link", name="Predict new rows").click()
    file_input, button = page.get_by_label("CSV file"), page.get_by_text("Download predictions")
    file_input.set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": b"\xff"})
    button.click()
    expect(page.get_by_text("not UTF-8")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    assert find_accessibility_violations(page) == []
    file_input.set_input_files({"name": "b.csv", "mimeType": "text/csv", "buffer": build_csv(3)})
    expect(page.get_by_text("not UTF-8")).to_be_hidden()
    with page.expect_download() as download:
        button.click()
    assert "size,prediction" in download.value.path().read_text(encoding="utf-8")
