import re

import pytest
from django.contrib.auth import get_user
from django.test import Client, RequestFactory
from django.urls import reverse

from neuroweb.accounts import passphrases
from neuroweb.accounts.models import User

pytestmark = pytest.mark.django_db

REMOTE_ADDRESS = "192.0.2.7"
TYPED_PASSWORD = "my-email-password"


@pytest.mark.parametrize(
    ("address", "is_secure", "expected"),
    [
        (REMOTE_ADDRESS, False, True),
        (REMOTE_ADDRESS, True, False),
        ("127.0.0.1", False, False),
        ("::1", False, False),
        ("::ffff:127.0.0.1", False, False),
    ],
)
def test_only_plain_http_from_other_machine_needs_passphrase(address, is_secure, expected):
    request = RequestFactory().get("/", secure=is_secure, REMOTE_ADDR=address)
    assert passphrases.is_unencrypted_remote(request) is expected


def read_password_fields(response):
    return dict(re.findall(r'name="(\w*password[12])" value="([^"]+)"', response.text))


@pytest.mark.parametrize("page", ["sign_up", "change", "staff_reset", "staff_add"])
def test_form_rejects_typed_password_and_sets_generated_passphrase(page, admin_user):
    url, username = {
        "sign_up": (reverse("signup"), "ada"),
        "change": (reverse("account"), "admin"),
        "staff_reset": (reverse("admin:auth_user_password_change", args=[admin_user.pk]), "admin"),
        "staff_add": (reverse("admin:accounts_user_add"), "ada"),
    }[page]
    client = Client(REMOTE_ADDR=REMOTE_ADDRESS)
    client.force_login(admin_user)
    form = {"username": username, "old_password": "password"}
    fields = read_password_fields(client.get(url))
    assert fields != read_password_fields(client.get(url))

    response = client.post(url, form | dict.fromkeys(fields, TYPED_PASSWORD))
    assert "Only a generated passphrase" in response.text
    assert TYPED_PASSWORD not in response.text
    assert not any(user.check_password(TYPED_PASSWORD) for user in User.objects.all())

    fields = read_password_fields(response)
    passphrase = fields[min(fields)]
    assert re.fullmatch(r"[a-z]+(-[a-z]+){3}", passphrase)
    for _ in range(2):
        assert client.post(url, form | fields).status_code == 302
        assert User.objects.get(username=username).check_password(passphrase)
        assert get_user(client).is_authenticated


def test_passphrase_is_kept_after_invalid_name_and_shown_after_sign_up():
    client, url = Client(REMOTE_ADDR=REMOTE_ADDRESS), reverse("signup")
    fields = read_password_fields(client.get(url))
    assert read_password_fields(client.post(url, {**fields, "username": "a b"})) == fields
    assert fields["password1"] in client.post(url, {**fields, "username": "ada"}, follow=True).text


def test_admin_password_change_redirects_to_account_page(admin_client):
    assert admin_client.post(reverse("admin:password_change")).url == reverse("account")
