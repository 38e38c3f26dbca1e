"""Account forms. Every password check in them is rate-limited."""

from typing import Any

from django import forms
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth import forms as auth
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from neuroweb.accounts import throttle
from neuroweb.accounts.models import ONLY_ADMIN_MESSAGE, User

PASSWORD_HELP_TEXT = "At least 8 characters, and not a common one."


class SignInForm(auth.AuthenticationForm):
    request: HttpRequest

    error_messages = {
        **auth.AuthenticationForm.error_messages,
        "invalid_login": "That name and password do not match.",
    }

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        with throttle.limit_password_attempts(self.request, self.cleaned_data["username"]):
            return super().clean()


class AdminSignInForm(AdminAuthenticationForm, SignInForm):
    """The admin's sign-in form, with the rate limit of SignInForm."""


class SignUpForm(auth.BaseUserCreationForm):  # type: ignore[type-arg]
    class Meta(auth.BaseUserCreationForm.Meta):
        model = User

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request
        _set_password_texts(self.fields["password1"], self.fields["password2"])

    def clean(self) -> dict[str, Any] | None:
        throttle.record_sign_up(self.request)
        return super().clean()


class ChangePasswordForm(auth.PasswordChangeForm):
    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(request.user, **options)  # type: ignore[arg-type]
        self.request = request
        _set_password_texts(self.fields["new_password1"], self.fields["new_password2"])
        # The account page has other uses, and autofocus would open a phone's keyboard.
        del self.fields["old_password"].widget.attrs["autofocus"]

    def clean_old_password(self) -> str:
        with throttle.limit_password_attempts(self.request, self.user.get_username()):
            return super().clean_old_password()


class ResetPasswordForm(auth.AdminPasswordChangeForm):  # type: ignore[type-arg]
    """Sets or disables a user's password in the admin."""

    def clean(self) -> dict[str, Any] | None:
        cleaned_data = super().clean()
        is_disabling = not self.cleaned_data["set_usable_password"]
        if is_disabling and User.objects.includes_all_admins([self.user]):
            # Django's template shows only field errors.
            self.add_error("password1", ONLY_ADMIN_MESSAGE)
        return cleaned_data


class DeleteAccountForm(forms.Form):
    password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request

    def clean_password(self) -> None:
        user = self.request.user
        with throttle.limit_password_attempts(self.request, user.get_username()):
            if not user.check_password(self.cleaned_data["password"]):
                raise ValidationError("That is not your password.")


def _set_password_texts(password: forms.Field, confirmation: forms.Field) -> None:
    password.help_text = PASSWORD_HELP_TEXT
    confirmation.label, confirmation.help_text = f"{password.label} again", ""
