"""User management in the admin."""

import copy
from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from evolution.admin.experimenters import make_experimenters
from neuroweb.accounts import services
from neuroweb.accounts.forms import AdminSignInForm, ResetPasswordForm
from neuroweb.accounts.models import ONLY_ADMIN_MESSAGE, User
from neuroweb.accounts.passphrases import select_password_form

admin.site.login_form = AdminSignInForm


@admin.register(User)
class UserAdmin(auth.UserAdmin):  # type: ignore[type-arg]
    list_display = ["username", "hidden", "is_staff", "date_joined", "last_login"]
    list_filter = ["hidden", "is_staff", "groups"]
    search_fields = ["username"]
    readonly_fields = ["date_joined", "last_login"]
    actions = [make_experimenters, "hide_users", "show_users"]
    fieldsets = [
        (None, {"fields": ["username", "password", "hidden", "date_joined", "last_login"]}),
        ("Permissions", {"fields": ["is_active", "is_staff", "is_superuser", "groups"]}),
    ]

    def get_form(
        self, request: HttpRequest, obj: User | None = None, change: bool = False, **kwargs: Any
    ) -> type[Any]:
        form_class = super().get_form(request, obj, change=change, **kwargs)
        return form_class if obj else select_password_form(request, form_class)

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """Add a user. A repeated submission leads to the user that the first one created."""
        if response := self._respond_to_repeated_add(request):
            return response
        try:
            return super().add_view(request, form_url, extra_context)
        except IntegrityError:
            # A concurrent request took the name after validation. It is committed by now.
            response = self._respond_to_repeated_add(request)
            return response or super().add_view(request, form_url, extra_context)

    def _respond_to_repeated_add(self, request: HttpRequest) -> HttpResponse | None:
        if not (self.has_add_permission(request) and self.has_change_permission(request)):
            return None
        name, password = request.POST.get("username", ""), request.POST.get("password1", "")
        user = services.find_user_by_credentials(request, name.strip(), password)
        return self.response_add(request, user) if user else None

    def user_change_password(
        self, request: HttpRequest, id: str, form_url: str = ""
    ) -> HttpResponse:
        # Django reads the form class from this instance, which all request threads share.
        model_admin = copy.copy(self)
        model_admin.change_password_form = select_password_form(request, ResetPasswordForm)
        return super(UserAdmin, model_admin).user_change_password(request, id, form_url)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Protect the only admin. Both the delete page and the bulk action call this first."""
        if User.objects.includes_all_admins(objs):
            raise PermissionDenied(ONLY_ADMIN_MESSAGE)
        return super().get_deleted_objects(objs, request)

    @admin.action(description="Hide from the leaderboards", permissions=["change"])
    def hide_users(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self.message_user(request, f"Hidden from the leaderboards: {users.update(hidden=True)}.")

    @admin.action(description="Show on the leaderboards", permissions=["change"])
    def show_users(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self.message_user(request, f"Shown on the leaderboards: {users.update(hidden=False)}.")
