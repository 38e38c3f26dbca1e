import pytest
from django.contrib.auth import get_user
from django.test import Client
from django.urls import reverse
from limits import parse

from neuroweb.accounts import throttle
from neuroweb.accounts.models import User

pytestmark = pytest.mark.django_db

PASSWORD = "a-test-password"


def sign_in(client, name, password, page="login"):
    return client.post(reverse(page), {"username": name, "password": password})


def sign_up(client, name):
    form = {"username": name, "password1": PASSWORD, "password2": PASSWORD}
    return client.post(reverse("signup"), form)


@pytest.mark.parametrize("page", ["login", "admin:login"])
def test_ten_failures_block_only_that_address(client, page):
    User.objects.create_superuser("ada", password=PASSWORD)
    for name in ["ada", "ADA"] * 5:
        assert "Too many" not in sign_in(client, name, "wrong", page).text
    assert "Try again in 5 minutes" in sign_in(client, "ada", PASSWORD, page).text
    assert get_user(client).is_anonymous
    assert sign_in(Client(REMOTE_ADDR="127.0.0.2"), "ada", PASSWORD, page).status_code == 302


@pytest.mark.parametrize(
    ("page", "field"), [("account", "old_password"), ("delete_account", "password")]
)
def test_signed_in_forms_limit_password_attempts(client, page, field):
    sign_up(client, "ada")
    statuses = [client.post(reverse(page), {field: "wrong"}).status_code for _ in range(11)]
    assert statuses == [200] * 10 + [429]


def test_sixty_students_behind_one_address_are_not_limited(client):
    for name in (f"student{index}" for index in range(60)):
        assert sign_up(client, name).status_code == 302
        statuses = [
            sign_in(client, name, password).status_code for password in ("oops", "no", PASSWORD)
        ]
        assert statuses == [200, 200, 302]


def test_per_address_limits_block_many_names_and_sign_ups(client, monkeypatch):
    monkeypatch.setattr(throttle, "PASSWORD_CHECK_LIMIT", parse("2 per minute"))
    monkeypatch.setattr(throttle, "SIGN_UP_LIMIT", parse("2 per hour"))
    assert [sign_in(client, name, "wrong").status_code for name in "abc"] == [200, 200, 429]
    assert [sign_up(client, name).status_code for name in "abc"] == [302, 302, 429]
    assert User.objects.count() == 2


def test_staff_password_reset_lifts_limit(client, admin_client):
    user = User.objects.create_user("ada", password=PASSWORD)
    assert [sign_in(client, "ada", "wrong").status_code for _ in range(11)][-1] == 429
    form = {"password1": "another-password", "password2": "another-password"}
    admin_client.post(reverse("admin:auth_user_password_change", args=[user.pk]), form)
    assert sign_in(client, "ada", "another-password").status_code == 302


def test_sign_up_with_taken_name_counts_as_password_attempt(client):
    User.objects.create_user("ada", password="another-password")
    for _ in range(10):
        assert "That name is taken." in sign_up(client, "ada").text
    assert sign_in(client, "ada", "another-password").status_code == 429
