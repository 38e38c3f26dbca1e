"""Behind a real nginx with TLS, using the configuration in docs/deployment.md."""

import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import boards
from tests.support.browser import sign_in, upload_oversized_file
from tests.support.site import Site, find_free_port, wait_until_true
from tests.support.tables import list_table_upload_paths

DEPLOYMENT_PAGE = Path(__file__).parents[2] / "docs" / "deployment.md"
CERTIFICATE_COMMAND = (
    "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=neuroweb.test"
    " -keyout privkey.pem -out fullchain.pem"
)
NGINX_CONFIG_TEMPLATE = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    %s
}
"""


@pytest.fixture(scope="module")
def tls_port():
    return find_free_port()


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory, tls_port):
    environment = {"NEUROWEB_PUBLIC_URL": f"https://neuroweb.test:{tls_port}"}
    with Site(tmp_path_factory.mktemp("site"), "--no-demo", "--no-worker", **environment) as site:
        yield site


@pytest.fixture
def public_url(site, tls_port, tmp_path):
    if not (shutil.which("nginx") and shutil.which("openssl")):
        pytest.skip("This test needs nginx and openssl on the PATH.")
    subprocess.run(CERTIFICATE_COMMAND.split(), cwd=tmp_path, check=True, capture_output=True)
    config = (
        DEPLOYMENT_PAGE.read_text(encoding="utf-8").partition("```nginx")[2].partition("```")[0]
    )
    for original, replacement in {
        "127.0.0.1:8000": f"127.0.0.1:{site.port}",
        "listen 443": f"listen 127.0.0.1:{tls_port}",
        "neuroweb.example.org": "neuroweb.test",
        "/etc/ssl/neuroweb": str(tmp_path),
    }.items():
        config = config.replace(original, replacement)
    (tmp_path / "nginx.conf").write_text(NGINX_CONFIG_TEMPLATE % config)
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            wait_until_true((tmp_path / "nginx.pid").exists, seconds=30)
            yield site.environment["NEUROWEB_PUBLIC_URL"]
        finally:
            nginx.terminate()


def test_deploy_check_reports_no_issues(site):
    assert "no issues (0 silenced)" in site.run("check", "--deploy", "--fail-level", "WARNING")


def test_pages_forms_and_sockets_work_over_tls(public_url, new_page):
    page = new_page(base_url=public_url, ignore_https_errors=True)
    for path in ("/static/site/logo.svg", "/"):
        assert "max-age" in page.goto(path).headers["strict-transport-security"]
    sign_in(page)
    assert {cookie["secure"] for cookie in page.context.cookies()} == {True}

    boards.play_slide(boards.start_match(page, "2048"), boards.press_arrow)

    page.goto("/admin/evolution/run/add/")
    with page.expect_websocket() as socket_event:
        page.get_by_label("Start xor", exact=True).click()
    assert socket_event.value.url.startswith("wss://neuroweb.test:")
    page.get_by_role("button", name="Stop run").click()
    expect(page.locator("[data-panel=status]")).to_contain_text("stopped")


def test_proxy_explains_oversized_upload(public_url, new_page, tmp_path):
    page = new_page(base_url=public_url, ignore_https_errors=True)
    upload_oversized_file(page, tmp_path)
    expect(page.get_by_text("That upload is too large")).to_be_visible()


def test_proxy_admits_every_table_upload_above_the_general_limit(public_url, new_page):
    page = new_page(base_url=public_url, ignore_https_errors=True)
    page.goto("/account/sign-in/")
    post_body = """path => fetch(path, {method: "POST", body: new Blob([new Uint8Array(11e6)])})
        .then(response => response.status)"""
    for path in list_table_upload_paths():
        # Django rejects the request for its missing CSRF token.
        assert page.evaluate(post_body, path) == 403, path
