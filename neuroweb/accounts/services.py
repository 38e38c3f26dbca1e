"""State changes of accounts. Each is safe to repeat, also concurrently."""

from django.contrib.auth import authenticate
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest

from neuroweb.accounts import throttle
from neuroweb.accounts.models import ONLY_ADMIN_MESSAGE, User


def find_user_by_credentials(request: HttpRequest, name: str, password: str) -> User | None:
    """Return the active user with this name and password. The check counts as a sign-in attempt.

    Views call this to recognize a repeated form whose first submission has succeeded.
    """
    if not password or not User.objects.filter_by_name(name).exists():
        return None
    try:
        with throttle.limit_password_attempts(request, name):
            if user := authenticate(request, username=name, password=password):
                return user
            raise ValidationError("The password does not match.")
    except ValidationError:
        return None


def change_password(user: User, password: str) -> None:
    """Store `password`, and update `user` to the stored hash."""
    previous_hash = user.password
    user.set_password(password)
    if User.objects.filter(pk=user.pk, password=previous_hash).update(password=user.password):
        return
    # A concurrent request changed it first. Rehashing the same password with a new salt would
    # invalidate that request's session.
    user.refresh_from_db(fields=["password"])
    if not user.check_password(password):
        raise ValidationError("Your password was changed in another request. Try again.")


@transaction.atomic
def delete_account(user: User) -> None:
    """Delete `user` and their matches. Raise ValidationError for the only admin."""
    if User.objects.includes_all_admins([user]):
        raise ValidationError(ONLY_ADMIN_MESSAGE)
    user.delete()
