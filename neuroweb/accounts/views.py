"""Account pages. Submitting a form twice has the same result as submitting it once.

After a double click the browser discards the first response, including its session cookie, so each
view recognizes the second request from the submitted fields.
"""

from http import HTTPStatus
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth import login, logout, update_session_auth_hash
from django.contrib.auth import views as auth
from django.contrib.auth.mixins import LoginRequiredMixin
from django.contrib.messages.storage.base import BaseStorage, Message
from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.generic import FormView

from neuroweb.accounts import forms, passphrases, services, throttle
from neuroweb.accounts.models import NAME_TAKEN_MESSAGE, User


@method_decorator([sensitive_post_parameters(), never_cache], name="dispatch")
class ThrottledFormView(FormView):  # type: ignore[type-arg]
    """Passes the request to a rate-limited form, and responds with 429 above the limit."""

    def get_form_kwargs(self) -> dict[str, Any]:
        return {**super().get_form_kwargs(), "request": self.request, "label_suffix": ""}

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if any(form.has_error(field, throttle.RATE_LIMIT_ERROR_CODE) for field in form.errors):
            response.status_code = HTTPStatus.TOO_MANY_REQUESTS
        return response


class SetPasswordView(ThrottledFormView):
    """Base of the views whose form sets a password, typed or generated."""

    password_field: str

    def get_form_class(self) -> type[Any]:
        return passphrases.select_password_form(self.request, super().get_form_class())

    def find_updated_user(self, name: str) -> User | None:
        """Return the user `name` if the submitted password is theirs already."""
        password = self.request.POST.get(self.password_field, "")
        return services.find_user_by_credentials(self.request, name, password)

    def add_success_message(self, message: str) -> None:
        """Show `message` on the next page, followed by the passphrase if it was generated."""
        form = self.get_form()
        if isinstance(form, passphrases.GeneratedPassphraseMixin) and form.has_valid_signature:
            message += f" Write down your passphrase: {form.passphrase}"
        _add_message_once(self.request, message)


class SignInView(auth.LoginView, ThrottledFormView):
    form_class = forms.SignInForm
    template_name = "accounts/sign_in.html"


class SignUpView(auth.RedirectURLMixin, SetPasswordView):
    form_class = forms.SignUpForm
    template_name = "accounts/sign_up.html"
    next_page = "home"
    password_field = "password1"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(next=self.get_redirect_url(), **context)

    def form_valid(self, form: forms.SignUpForm) -> HttpResponse:
        try:
            user = form.save()
        except IntegrityError:
            # A concurrent request took the name while the password was being hashed.
            form.add_error("username", NAME_TAKEN_MESSAGE)
            return self.form_invalid(form)
        return self.complete_sign_up(user)

    def form_invalid(self, form: forms.SignUpForm) -> HttpResponse:
        name = self.request.POST.get("username", "").strip()
        if form.errors.keys() == {"username"} and (user := self.find_updated_user(name)):
            return self.complete_sign_up(user)
        return super().form_invalid(form)

    def complete_sign_up(self, user: User) -> HttpResponse:
        """Sign `user` in, and redirect to the page that they came from."""
        login(self.request, user)
        self.add_success_message(f"Welcome, {user}. Your games now count under your name.")
        return HttpResponseRedirect(self.get_success_url())


class AccountView(LoginRequiredMixin, SetPasswordView):
    """The account page, whose form changes the password."""

    form_class = forms.ChangePasswordForm
    template_name = "accounts/account.html"
    password_field = "new_password1"

    def handle_no_permission(self) -> HttpResponseRedirect:
        # The first submission has replaced the session key that a second one carries.
        if user := self.find_updated_user(self.request.POST.get("username", "")):
            login(self.request, user)
            return self.redirect_after_change()
        return super().handle_no_permission()

    def form_valid(self, form: forms.ChangePasswordForm) -> HttpResponse:
        user = cast(User, self.request.user)
        try:
            services.change_password(user, form.cleaned_data[self.password_field])
        except ValidationError as error:
            form.add_error(None, error)
            return self.form_invalid(form)
        update_session_auth_hash(self.request, user)
        return self.redirect_after_change()

    def form_invalid(self, form: forms.ChangePasswordForm) -> HttpResponse:
        name = self.request.user.get_username()
        if form.errors.keys() == {"old_password"} and self.find_updated_user(name):
            return self.redirect_after_change()
        return super().form_invalid(form)

    def redirect_after_change(self) -> HttpResponseRedirect:
        self.add_success_message("Your password is changed.")
        return redirect("account")


class DeleteAccountView(LoginRequiredMixin, ThrottledFormView):
    form_class = forms.DeleteAccountForm
    template_name = "accounts/delete.html"

    def handle_no_permission(self) -> HttpResponseRedirect:
        name = self.request.POST.get("username")
        if name and not User.objects.filter_by_name(name).exists():
            return self.redirect_after_deletion()
        return super().handle_no_permission()

    def form_valid(self, form: forms.DeleteAccountForm) -> HttpResponse:
        try:
            services.delete_account(cast(User, self.request.user))
        except ValidationError as error:
            form.add_error(None, error)
            return self.form_invalid(form)
        logout(self.request)
        return self.redirect_after_deletion()

    def redirect_after_deletion(self) -> HttpResponseRedirect:
        _add_message_once(self.request, "Your account is deleted.")
        return redirect("home")


def _add_message_once(request: HttpRequest, text: str) -> None:
    """Queue a success message, unless the first of two submissions has queued it already."""
    storage = cast(BaseStorage, messages.get_messages(request))
    if Message(messages.SUCCESS, text) not in storage:
        messages.success(request, text)
