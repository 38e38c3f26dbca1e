"""Per-client rate limits for expensive views. Counters are per web process."""

import math
import time
from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Concatenate, ParamSpec

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from evolution.engine.errors import RateLimitError
from evolution.engine.formatting import format_count

Parameters = ParamSpec("Parameters")

storage = MemoryStorage()
limiter = FixedWindowRateLimiter(storage)


class ClientRateLimitError(RateLimitError):
    """A client has exceeded a `ClientRateLimit`, whose window resets in `retry_seconds`."""

    def __init__(self, name: str, retry_seconds: int) -> None:
        delay = format_count(retry_seconds, "second")
        super().__init__(f"Too many {name} from your network. Try again in {delay}.")
        self.retry_seconds = retry_seconds


class ClientRateLimit:
    """A quota per client address, which a whole class may share.

    `name` is a plural noun for the error message. `rate` reads like "600 per 5 minutes".
    """

    def __init__(self, name: str, rate: str) -> None:
        self.name = name
        self.rate = parse(rate)

    def consume(self, request: HttpRequest, cost: int = 1) -> None:
        """Deduct `cost` from the client's quota, or raise `ClientRateLimitError`.

        A rejected request costs nothing. A cost above the quota takes one whole window.
        """
        keys = self.name, request.META["REMOTE_ADDR"]
        cost = min(cost, self.rate.amount)
        has_quota = limiter.test(self.rate, *keys, cost=cost)
        if not (has_quota and limiter.hit(self.rate, *keys, cost=cost)):
            seconds = limiter.get_window_stats(self.rate, *keys).reset_time - time.time()
            raise ClientRateLimitError(self.name, max(1, math.ceil(seconds)))


def handle_rate_limit(
    view: Callable[Concatenate[HttpRequest, Parameters], HttpResponseBase],
) -> Callable[Concatenate[HttpRequest, Parameters], HttpResponseBase]:
    """Decorate a view so that `ClientRateLimitError` becomes status 429 with Retry-After."""

    @wraps(view)
    def wrapper(
        request: HttpRequest, /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> HttpResponseBase:
        try:
            return view(request, *args, **kwargs)
        except ClientRateLimitError as error:
            status = HTTPStatus.TOO_MANY_REQUESTS
            response = render(request, "evolution/429.html", {"error": error}, status=status)
            response["Retry-After"] = error.retry_seconds
            return response

    return wrapper
