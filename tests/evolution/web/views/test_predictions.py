import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evolution.web.rate_limits import ClientRateLimit
from evolution.web.views import predictions
from tests.support.runs import evolve_preset
from tests.support.tables import store_private_table

pytestmark = pytest.mark.django_db(transaction=True)
ROWS = "name;height;width;area\nZoë;2,0;1,5;3\nBo;2,0;8,5;17\n".encode()


@pytest.fixture
def genome(admin_user):
    return evolve_preset(store_private_table(admin_user).name, generations=2).champion


def post_rows(client, genome, content=ROWS):
    upload = SimpleUploadedFile("new.csv", content)
    return client.post(f"/genomes/{genome.pk}/predictions/", {"file": upload})


def test_pages_link_to_a_form_that_lists_the_columns(admin_client, genome):
    url = f"/genomes/{genome.pk}/predictions/"
    for page_url in (genome.get_absolute_url(), f"/runs/{genome.run_id}/champion/2/"):
        assert url in admin_client.get(page_url).text
    assert "width, height, area" in admin_client.get(url).text


def test_download_has_the_networks_predictions(admin_client, client, genome):
    first, second = genome.load_network().predict([[1.5, 2, 3], [8.5, 2, 17]])
    response = post_rows(admin_client, genome)
    assert "new-predictions.csv" in response["Content-Disposition"]
    assert response.text.splitlines() == [
        "\ufeffname;height;width;area;prediction",
        f"Zoë;2,0;1,5;3;{first}",
        f"Bo;2,0;8,5;17;{second}",
    ]
    assert post_rows(client, genome).status_code == 404


def test_invalid_file_gets_the_form_with_the_cause(admin_client, genome, monkeypatch):
    monkeypatch.setattr(predictions, "MAX_VALUE_COUNT", 11)
    for content, cause in [
        (b"", "is empty"),
        (b"PK\x03\x04\xff", "not UTF-8"),
        (b"width,height\n1,2\n", "lacks columns"),
        (b"width,height,area\n1,two,3\n", "Line 2"),
        (bytes(5_000_001), "at most 5,000,000 bytes"),
        (ROWS, "at most 1 rows"),
    ]:
        assert cause in post_rows(admin_client, genome, content).text


def test_predictions_are_rate_limited(admin_client, genome, monkeypatch):
    limit = ClientRateLimit("test predictions", "300000 per hour")
    monkeypatch.setattr(predictions, "PREDICTION_LIMIT", limit)
    assert [post_rows(admin_client, genome).status_code for _ in range(2)] == [200, 429]
