"""The owner of a match: an account, or a guest until they sign in."""

import secrets
from dataclasses import dataclass
from typing import Any, Self

from django.contrib.auth import get_user_model
from django.contrib.sessions.backends.base import SessionBase
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.db.models import Exists, QuerySet
from django.db.models.functions import Now

from games.arena import scoring
from games.models import Match

# Signing in changes the session's key but keeps its data, so the token is stored in the data.
GUEST_TOKEN_KEY = "guest"


@dataclass(frozen=True)
class Visitor:
    """A user ID or a guest token. Someone who has never played has neither."""

    user_id: int | None = None
    guest: str = ""

    @classmethod
    def from_session(cls, user: Any, session: SessionBase) -> Self:
        """Identify the visitor of a request or a socket."""
        if user.is_authenticated:
            return cls(user_id=user.pk)
        return cls(guest=session.get(GUEST_TOKEN_KEY, ""))

    def get_matches(self) -> QuerySet[Match]:
        """Return the visitor's matches."""
        matches = Match.objects.all()
        if self.user_id is not None:
            return matches.filter(user=self.user_id)
        return matches.filter(guest=self.guest) if self.guest else matches.none()

    def owns(self, match: Match) -> bool:
        """Return whether the visitor is the match's player."""
        return self == Visitor(match.user_id, match.guest)


def create_guest(session: SessionBase) -> Visitor:
    """Store a new guest token in `session`."""
    session[GUEST_TOKEN_KEY] = token = secrets.token_hex(16)
    return Visitor(guest=token)


class SessionCheck:
    """Checks, in one query, that a session and its user are unchanged since they were loaded.

    The SQL is compiled once, since compiling takes far longer than running it for every move.
    """

    def __init__(self, user: Any, session: SessionBase) -> None:
        rows: QuerySet[Any] = Session.objects.filter(pk=session.session_key, expire_date__gt=Now())
        if user.is_authenticated:
            stored_user = get_user_model().objects.filter(pk=user.pk, password=user.password)
            rows = stored_user.filter(Exists(rows), is_active=True)
        self._query = rows.values("pk").query.sql_with_params()

    def is_valid(self) -> bool:
        """Return False after a sign-in, sign-out, password change, deactivation or deletion."""
        with connection.cursor() as cursor:
            cursor.execute(*self._query)
            return cursor.fetchone() is not None


@transaction.atomic
def transfer_guest_matches(user_id: int, session: SessionBase) -> None:
    """Give the matches of the session's guest to a user, and score the closed ones."""
    matches = Visitor(guest=session.pop(GUEST_TOKEN_KEY, "")).get_matches()
    closed = list(matches.exclude(outcome="").order_by("moved_at").only(*scoring.SCORING_FIELDS))
    matches.update(user=user_id, guest="")
    scoring.record_matches(user_id, closed)
