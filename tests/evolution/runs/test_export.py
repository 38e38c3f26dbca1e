import csv
import io

import pytest
from asgiref.sync import async_to_sync
from django.db import connection

from evolution.runs import export
from tests.support.records import add_generations, make_run

pytestmark = pytest.mark.django_db


def test_csv_keeps_every_float_and_leaves_missing_ones_empty():
    values = [None, 0.1 + 0.2, -1e-7, 1.5e-5, 1e22, 3.0, 1e-300]
    run = add_generations(make_run(), range(1, 8), best_fitness=lambda number: values[number - 1])
    rows = csv.DictReader(io.StringIO("".join(export.iterate_csv(run))), strict=True)
    assert [float(text) if (text := row["best_fitness"]) else None for row in rows] == values


def test_download_reads_each_chunk_only_when_the_server_asks_for_it(client, monkeypatch):
    monkeypatch.setattr(export, "ROWS_PER_QUERY", 2)
    run = add_generations(make_run(), range(1, 6))
    response = client.get(f"/runs/{run.pk}/generations.csv")
    read_page_count = 0

    def count_query(execute, *arguments):
        nonlocal read_page_count
        read_page_count += 1
        return execute(*arguments)

    @async_to_sync
    async def read_chunks():
        return [(chunk.count(b"\n"), read_page_count) async for chunk in response]

    with connection.execute_wrapper(count_query):
        assert read_chunks() == [(1, 0), (2, 1), (2, 2), (1, 3)]
