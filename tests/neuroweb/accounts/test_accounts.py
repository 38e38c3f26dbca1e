import copy

import pytest
from django.contrib.auth import get_user
from django.db import IntegrityError
from django.test import Client
from django.urls import reverse

from evolution.runs.lifecycle import queue_run
from neuroweb.accounts import services
from neuroweb.accounts.models import User

pytestmark = pytest.mark.django_db

PASSWORD = "a-test-password"


def sign_up(client, name, password=PASSWORD, query=""):
    form = {"username": name, "password1": password, "password2": password}
    return client.post(reverse("signup") + query, form)


@pytest.fixture
def ada(client):
    sign_up(client, "Ada")
    return get_user(client)


@pytest.mark.parametrize(
    ("next_url", "expected_url"), [("/play/", "/play/"), ("//other.test/", "/")]
)
def test_sign_up_signs_in_and_redirects_only_within_site(client, next_url, expected_url):
    assert sign_up(client, "Ada", query=f"?next={next_url}").url == expected_url
    assert get_user(client).username == "Ada"


@pytest.mark.parametrize(("first", "second"), [("Ada", "aDA"), ("Šárka", "šÁRKA"), ("Ada", "Ａda")])
def test_name_uniqueness_ignores_case(client, first, second):
    User.objects.create_user(first)
    assert sign_up(client, second).text.count("That name is taken.") == 1
    with pytest.raises(IntegrityError):
        User.objects.create_user(second)


@pytest.mark.parametrize(
    ("name", "password", "message"),
    [
        ("<b>Ada</b>", PASSWORD, "Use only letters"),
        ("..", PASSWORD, "Use only letters"),
        ("A\0da", PASSWORD, "Null characters"),
        ("a" * 31, PASSWORD, "at most 30"),
        ("", PASSWORD, "required"),
        ("Ada", "short", "too short"),
        ("Ada", "password", "too common"),
    ],
)
def test_invalid_name_or_password_shows_error(client, name, password, message):
    page = sign_up(client, name, password).text
    assert message in page
    assert "<b>" not in page
    assert not User.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_name_taken_concurrently_shows_error(client, monkeypatch):
    monkeypatch.setattr(User, "set_password", lambda *_: User.objects.create(username="ada"))
    assert "That name is taken." in sign_up(client, "Ada").text


def test_sign_in_ignores_name_case(client, ada):
    client.post(reverse("logout"))
    assert get_user(client).is_anonymous
    client.post(reverse("login"), {"username": "ADA", "password": PASSWORD})
    assert get_user(client) == ada


def test_password_change_requires_old_password_and_keeps_session(client, ada):
    form = {"new_password1": "another-password", "new_password2": "another-password"}
    assert "incorrectly" in client.post(reverse("account"), {**form, "old_password": "no"}).text
    client.post(reverse("account"), {**form, "old_password": PASSWORD})
    assert get_user(client).check_password("another-password")


def test_account_deletion_requires_password_and_keeps_runs(client, ada):
    run = queue_run("xor", owner=ada)
    assert "not your password" in client.post(reverse("delete_account"), {"password": "no"}).text
    assert User.objects.exists()
    client.post(reverse("delete_account"), {"password": PASSWORD})
    assert not User.objects.exists()
    run.refresh_from_db()
    assert run.owner is None


def test_only_admin_cannot_delete_own_account(admin_client):
    page = admin_client.post(reverse("delete_account"), {"password": "password"}).text
    assert "only admin" in page
    assert User.objects.exists()


def test_header_marks_current_page_and_links_admin_for_staff_only(client, ada, admin_client):
    page = client.get("/runs/").text
    assert '<a href="/runs/" aria-current="page">' in page
    assert '<a href="/play/">' in page
    assert ">Admin</a>" not in page
    assert ">Admin</a>" in admin_client.get("/runs/").text


def test_admin_actions_hide_show_and_grant_experimenter_role(admin_client, ada):
    def run_action(action):
        form = {"action": action, "_selected_action": ada.pk}
        admin_client.post(reverse("admin:accounts_user_changelist"), form)
        return User.objects.get(pk=ada.pk)

    assert run_action("hide_users").hidden
    assert not run_action("show_users").hidden
    assert run_action("make_experimenters").has_perm("evolution.add_run")


def post_twice(client, url, form, keeps_cookies):
    """Submit like a double click, after which a browser may discard the first response."""
    cookies = copy.deepcopy(client.cookies)
    client.post(url, form)
    if not keeps_cookies:
        client.cookies = cookies
    return client.post(url, form, follow=True)


@pytest.mark.parametrize("keeps_cookies", [True, False])
class TestRepeatedSubmission:
    def test_sign_up_signs_in(self, client, keeps_cookies):
        form = {"username": "Ada", "password1": PASSWORD, "password2": PASSWORD}
        page = post_twice(client, reverse("signup"), form, keeps_cookies).text
        assert page.count("Welcome, Ada") == 1
        assert get_user(client) == User.objects.get()

    def test_password_change_succeeds(self, client, ada, keeps_cookies):
        form = {"username": "Ada", "old_password": PASSWORD}
        form |= {"new_password1": "another-password", "new_password2": "another-password"}
        page = post_twice(client, reverse("account"), form, keeps_cookies).text
        assert page.count("Your password is changed") == 1
        assert get_user(client).check_password("another-password")

    def test_deletion_succeeds(self, client, ada, keeps_cookies):
        form = {"username": "Ada", "password": PASSWORD}
        page = post_twice(client, reverse("delete_account"), form, keeps_cookies).text
        assert page.count("Your account is deleted") == 1

    def test_admin_adds_one_user(self, admin_client, keeps_cookies):
        form = {"username": "Ada", "password1": PASSWORD, "password2": PASSWORD}
        url = reverse("admin:accounts_user_add")
        assert "added successfully" in post_twice(admin_client, url, form, keeps_cookies).text
        assert User.objects.filter(username="Ada").count() == 1


def test_concurrent_password_changes_keep_one_hash(ada):
    stale_user = User.objects.get()
    services.change_password(ada, "another-password")
    services.change_password(stale_user, "another-password")
    assert ada.password == stale_user.password == User.objects.get().password


def test_signed_out_client_cannot_change_or_delete_account(ada):
    client = Client()
    form = {"username": "Ada", "password": PASSWORD, "new_password1": "another-password"}
    for page in ("account", "delete_account"):
        assert client.post(reverse(page), form).url.startswith(reverse("login"))
    assert get_user(client).is_anonymous
    assert User.objects.get().check_password(PASSWORD)


@pytest.mark.parametrize("page", ["signup", "login", "admin:login"])
def test_csrf_token_stays_valid_after_sign_in_but_not_for_other_origin(page):
    if page != "signup":
        User.objects.create_superuser("Ada", password=PASSWORD)
    client = Client(enforce_csrf_checks=True)
    form = {"csrfmiddlewaretoken": str(client.get(reverse("login")).context["csrf_token"])}
    passwords = dict.fromkeys(["password", "password1", "password2"], PASSWORD)
    client.post(reverse(page), {**form, **passwords, "username": "Ada"})
    assert get_user(client).is_authenticated
    assert client.post(reverse("logout"), form, HTTP_ORIGIN="http://other.test").status_code == 403
    assert client.post(reverse("logout"), form).status_code == 302


@pytest.mark.parametrize("removed_flag", ["is_active", "is_staff", "is_superuser"])
def test_admin_status_can_be_removed_only_if_another_admin_is_active(
    admin_client, admin_user, removed_flag
):
    url = reverse("admin:accounts_user_change", args=[admin_user.pk])
    form = {"username": "admin", "is_active": "on", "is_staff": "on", "is_superuser": "on"}
    del form[removed_flag]
    User.objects.create_superuser("inactive", password=PASSWORD, is_active=False)
    assert "only admin" in admin_client.post(url, form).text
    assert getattr(User.objects.get(pk=admin_user.pk), removed_flag)

    User.objects.create_superuser("grace", password=PASSWORD)
    admin_client.post(url, form)
    assert not getattr(User.objects.get(pk=admin_user.pk), removed_flag)


def test_admin_site_cannot_delete_or_lock_out_last_admins(admin_client, admin_user):
    url = reverse("admin:accounts_user_delete", args=[admin_user.pk])
    assert "only admin" in admin_client.post(url, {"post": "yes"}).text
    url = reverse("admin:auth_user_password_change", args=[admin_user.pk])
    form = {"usable_password": "false", "unset-password": "yes"}
    assert "only admin" in admin_client.post(url, form).text

    ids = [admin_user.pk, User.objects.create_superuser("grace", password=PASSWORD).pk]
    form = {"action": "delete_selected", "_selected_action": ids, "post": "yes"}
    assert "only admin" in admin_client.post(reverse("admin:accounts_user_changelist"), form).text
    assert User.objects.count() == 2
