"""An action for the site's list of accounts."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from evolution.engine.formatting import format_count
from evolution.runs import access


@admin.action(description="Make selected accounts Experimenters", permissions=["change"])
def make_experimenters(
    model_admin: "admin.ModelAdmin[Any]", request: HttpRequest, users: QuerySet[Any]
) -> None:
    """Grant the Experimenter role to the selected accounts."""
    count = access.grant_experimenter_role(users)
    accounts = format_count(count, "account")
    model_admin.message_user(request, f"{accounts} can now start runs from the admin.")
