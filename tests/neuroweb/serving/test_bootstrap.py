import pytest

from evolution.engine.errors import InputError
from neuroweb.accounts.models import User
from neuroweb.serving import bootstrap

pytestmark = pytest.mark.django_db


def test_admin_credentials_come_from_environment(monkeypatch):
    monkeypatch.setenv("DJANGO_SUPERUSER_USERNAME", "grace")
    monkeypatch.setenv("DJANGO_SUPERUSER_PASSWORD", "from-outside")
    assert bootstrap.save_admin_if_missing(*bootstrap.build_admin()) == ("grace", None)
    assert User.objects.get(is_superuser=True).check_password("from-outside")
    assert bootstrap.save_admin_if_missing(*bootstrap.build_admin()) is None


def test_existing_user_named_admin_is_not_promoted(monkeypatch):
    monkeypatch.delenv("DJANGO_SUPERUSER_USERNAME", raising=False)
    User.objects.create_user("Admin")
    with pytest.raises(InputError, match="name is taken"):
        bootstrap.save_admin_if_missing(*bootstrap.build_admin())
    assert not User.objects.filter(is_staff=True).exists()
