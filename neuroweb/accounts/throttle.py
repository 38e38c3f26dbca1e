"""Rate limits on password checks and sign-ups, sized for a classroom behind one IP address."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from limits import RateLimitItem, parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from neuroweb.accounts.models import User, normalize_name

# Every limit is per client address, so that nobody can lock out a user at another address.
ATTEMPTS_PER_NAME_LIMIT = parse("10 per 5 minutes")
PASSWORD_CHECK_LIMIT = parse("300 per 5 minutes")
SIGN_UP_LIMIT = parse("200 per hour")

RATE_LIMIT_ERROR_CODE = "too_many_attempts"

storage = MemoryStorage()
limiter = MovingWindowRateLimiter(storage)


@contextmanager
def limit_password_attempts(request: HttpRequest, name: str) -> Iterator[None]:
    """Count a password check, which must raise on failure. Success resets the count for `name`."""
    address = request.META["REMOTE_ADDR"]
    # With the password hash in the key, a password reset lifts the limit in every web process.
    password_hash = User.objects.filter_by_name(name).values_list("password", flat=True).first()
    keys = (address, normalize_name(name), password_hash or "")
    _record_attempt(ATTEMPTS_PER_NAME_LIMIT, *keys)
    _record_attempt(PASSWORD_CHECK_LIMIT, address)
    yield
    limiter.clear(ATTEMPTS_PER_NAME_LIMIT, *keys)


def record_sign_up(request: HttpRequest) -> None:
    """Count a sign-up. Raise ValidationError above SIGN_UP_LIMIT."""
    _record_attempt(SIGN_UP_LIMIT, request.META["REMOTE_ADDR"])


def _record_attempt(limit: RateLimitItem, *keys: str) -> None:
    if not limiter.hit(limit, *keys):
        seconds = limiter.get_window_stats(limit, *keys).reset_time - time.time()
        minutes = max(1, math.ceil(seconds / 60))
        message = f"Too many attempts. Try again in {minutes} minute{pluralize(minutes)}."
        raise ValidationError(message, code=RATE_LIMIT_ERROR_CODE)
