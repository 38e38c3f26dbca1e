from uuid import uuid4

import pytest
from django.http import HttpResponse

from evolution.engine.errors import RateLimitError
from evolution.web.rate_limits import ClientRateLimit, handle_rate_limit


@pytest.fixture
def limit():
    return ClientRateLimit(f"downloads {uuid4()}", "10 per hour")


def test_exceeded_limit_answers_429_with_retry_after_to_that_address_only(rf, limit):
    @handle_rate_limit
    def view(request):
        limit.consume(request, cost=5)
        return HttpResponse()

    responses = [view(rf.get("/")) for _ in range(3)]

    assert [response.status_code for response in responses] == [200, 200, 429]
    assert 3000 < int(responses[-1]["Retry-After"]) <= 3600
    assert "Too many downloads" in responses[-1].text
    assert view(rf.get("/", REMOTE_ADDR="127.0.0.2")).status_code == 200


def test_rejected_request_consumes_no_quota(rf, limit):
    limit.consume(rf.get("/"), cost=9)
    with pytest.raises(RateLimitError):
        limit.consume(rf.get("/"), cost=2)
    limit.consume(rf.get("/"), cost=1)


def test_cost_above_quota_takes_one_window(rf, limit):
    limit.consume(rf.get("/"), cost=1000)
    with pytest.raises(RateLimitError):
        limit.consume(rf.get("/"))
