"""Steps and checks that browser tests share."""

from axe_playwright_python.sync_playwright import Axe

from tests.support.site import ADMIN_NAME, ADMIN_PASSWORD

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
# axe's preload copies the @import rules of the admin's forms inline, which violates the CSP.
AXE_OPTIONS = {"resultTypes": ["violations"], "preload": False}


def sign_in(page, name=ADMIN_NAME, password=ADMIN_PASSWORD):
    page.goto("/account/sign-in/")
    submit_name_and_password(page, name, password)


def submit_name_and_password(page, name=ADMIN_NAME, password=ADMIN_PASSWORD):
    page.fill("[name=username]", name)
    page.fill("[name=password]", password)
    with page.expect_navigation():
        page.press("[name=password]", "Enter")


def find_accessibility_violations(page):
    return [
        (violation["id"], [node["html"] for node in violation["nodes"]])
        for violation in Axe().run(page, options=AXE_OPTIONS).response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]


def upload_oversized_file(page, directory):
    """Sign in, and submit a 40 MB file with the admin's form for a new champion."""
    path = directory / "network.json"
    path.write_bytes(bytes(40_000_000))
    sign_in(page)
    page.goto("/admin/games/champion/add/")
    page.set_input_files("[type=file]", path)
    page.click("[name=_save]")
