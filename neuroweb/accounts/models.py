"""The user model. Names are unique regardless of case, and the site always keeps an admin."""

import unicodedata
from collections.abc import Iterable
from typing import Any, ClassVar

from django.contrib.auth import models as auth
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models, transaction

MAX_NAME_LENGTH = 30
NAME_TAKEN_MESSAGE = "That name is taken."
ONLY_ADMIN_MESSAGE = (
    "That would remove the site's only admin. "
    "First give another active account staff and superuser status."
)


def normalize_name(name: str) -> str:
    """Return the form in which names are compared: NFKC, case-folded."""
    return unicodedata.normalize("NFKC", name).casefold()


class NormalizedNameField(models.TextField):
    """Stores normalize_name(username), because SQLite's LOWER() handles only ASCII."""

    def pre_save(self, model_instance: Any, add: bool) -> str:
        return normalize_name(model_instance.username)


class UserManager(auth.UserManager["User"]):
    """Looks up users by normalized name."""

    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(normalized_name=normalize_name(username or ""))

    def filter_by_name(self, name: str) -> models.QuerySet["User"]:
        """Return the user whose name matches regardless of case, as a queryset."""
        # PostgreSQL rejects NUL in a query parameter.
        return self.none() if "\0" in name else self.filter(normalized_name=normalize_name(name))

    def includes_all_admins(self, users: Iterable["User"]) -> bool:
        """Return whether removing `users` would remove the last admin who can sign in.

        The admins' rows stay locked until the caller's transaction ends.
        """
        admins = self.filter(is_active=True, is_staff=True, is_superuser=True).order_by("pk")
        with transaction.atomic():
            ids = {admin.pk for admin in admins.select_for_update() if admin.has_usable_password()}
        return bool(ids) and ids <= {user.pk for user in users}


class User(auth.AbstractUser):
    username = models.CharField(
        "name",
        max_length=MAX_NAME_LENGTH,
        unique=True,
        # A name is a URL path segment, so it must not consist of dots only.
        validators=[RegexValidator(r"^(?!\.+\Z)[\w.@+-]+\Z")],
        help_text=f"Shown on the leaderboards. Up to {MAX_NAME_LENGTH} letters, digits and @.+-_",
        error_messages={
            "unique": NAME_TAKEN_MESSAGE,
            "invalid": "Use only letters, digits and @.+-_",
        },
    )
    normalized_name = NormalizedNameField(unique=True, editable=False)
    hidden = models.BooleanField(default=False, help_text="Keeps the name off the leaderboards.")

    objects: ClassVar[UserManager] = UserManager()

    REQUIRED_FIELDS = []

    class Meta(auth.AbstractUser.Meta):
        indexes = [
            models.Index(fields=["id"], condition=models.Q(hidden=True), name="hidden_users")
        ]

    def clean(self) -> None:
        super().clean()
        if User.objects.filter_by_name(self.username).exclude(pk=self.pk).exists():
            raise ValidationError({"username": NAME_TAKEN_MESSAGE})
        is_admin = self.is_active and self.is_staff and self.is_superuser
        if self.pk and not is_admin and User.objects.includes_all_admins([self]):
            raise ValidationError(ONLY_ADMIN_MESSAGE)
