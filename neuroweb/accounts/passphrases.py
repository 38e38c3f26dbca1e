"""Generated passphrases, for connections on which others could read a typed password.

An eavesdropper can read a generated passphrase too, but it opens no account on any other site.
"""

import secrets
from functools import cache
from typing import Any

from django import forms
from django.core.signing import Signer
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare

from neuroweb.serving.addresses import is_loopback

# Four of about 1,300 words are 41 bits.
WORD_COUNT = 4
HELP_TEXT = (
    "Write this down: you need it to sign in. This connection is not encrypted, "
    "so the site chooses the password. Never type one here that you use elsewhere."
)


def is_unencrypted_remote(request: HttpRequest) -> bool:
    """Return whether the request came from another machine over plain HTTP."""
    return not request.is_secure() and not is_loopback(request.META["REMOTE_ADDR"])


def generate_passphrase() -> str:
    """Return WORD_COUNT random words of the EFF's short list, joined by hyphens."""
    return "-".join(secrets.choice(_load_words()) for _ in range(WORD_COUNT))


@cache
def _load_words() -> list[str]:
    # Imported on first use: every command imports this module, and few sites need the list.
    from xkcdpass.xkcd_password import generate_wordlist

    return list(generate_wordlist("eff-short", min_length=3, valid_chars="[a-z]"))


def _sign_passphrase(passphrase: str) -> str:
    return Signer(salt=__name__).signature(passphrase)


class GeneratedPassphraseMixin(forms.BaseForm):
    """Makes one of Django's set-password forms accept only a passphrase that the site generated.

    The password field shows the passphrase, and the confirmation field carries its signature.
    A repeated submission therefore sets the same passphrase.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        prefix = "new_" if "new_password1" in self.fields else ""
        self.passphrase_field, signature_field = f"{prefix}password1", f"{prefix}password2"
        self.passphrase = self.data.get(self.passphrase_field, "")
        self.has_valid_signature = constant_time_compare(
            self.data.get(signature_field, ""), _sign_passphrase(self.passphrase)
        )
        if not self.has_valid_signature:
            self.passphrase = generate_passphrase()
            values = {
                self.passphrase_field: self.passphrase,
                signature_field: _sign_passphrase(self.passphrase),
            }
            self.initial = {**self.initial, **values}
            self.data = {**dict(self.data.items()), **values}

        field = self.fields[self.passphrase_field]
        field.label, field.help_text = "New passphrase" if prefix else "Passphrase", HELP_TEXT
        field.widget = forms.TextInput({"readonly": True, "autocomplete": "off", "size": 28})
        field = self.fields[signature_field]
        field.label, field.help_text, field.widget = "", "", forms.HiddenInput()

    def validate_passwords(self, *_: Any, **__: Any) -> None:
        """Replace Django's check that both fields are equal."""
        # The admin's forms expect their own validate_passwords to set this key.
        self.cleaned_data["set_usable_password"] = (
            self.cleaned_data.get("usable_password") != "false"
        )
        if not self.has_valid_signature:
            message = "Only a generated passphrase is accepted here. Use this one."
            self.add_error(self.passphrase_field, message)


def select_password_form(request: HttpRequest, form_class: type[Any]) -> type[Any]:
    """Return `form_class`, extended with GeneratedPassphraseMixin if the connection requires it."""
    if is_unencrypted_remote(request):
        return type(form_class.__name__, (GeneratedPassphraseMixin, form_class), {})
    return form_class
