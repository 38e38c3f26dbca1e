import pytest


@pytest.fixture
def get_json(client, db):
    """A function that requests a URL, asserts the status and returns the parsed body."""

    def get_json(url, status=200):
        response = client.get(url)
        assert response["Content-Type"].startswith("application/json")
        assert response.status_code == status, response.text
        return response.json()

    return get_json


@pytest.fixture
def get_all_items(get_json):
    """A function that follows `next` to the last page, and returns the items of all pages."""

    def get_all_items(url):
        items = []
        while url:
            page = get_json(url)
            items, url = items + page["items"], page["next"]
        return items

    return get_all_items
