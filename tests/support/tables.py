"""A small table with markup in its names, for the tests of stored and uploaded tables."""

from importlib import import_module

import numpy as np
from django.conf import settings
from django.contrib import admin
from django.urls import reverse

from evolution.runs.datasets import store_table
from evolution.tasks.table.columns import parse_columns
from evolution.tasks.table.csv_file import parse_csv
from evolution.tasks.table.dataset import TableOptions, prepare_table

CLASSES = ["<b>large</b>", "medium", "small"]


def build_csv(row_count=90):
    """Return a CSV file whose "area" and "size" follow from "width" and "height"."""
    lines = ["width,height,area,size"]
    for width, height in np.random.default_rng(0).uniform(1, 9, (row_count, 2)):
        size = CLASSES[int(width < 6.3) + int(width < 3.6)]
        lines.append(f"{width:.2f},{height:.2f},{width * height:.2f},{size}")
    return "\n".join(lines).encode()


def build_table(target="size", **options):
    columns = parse_columns(parse_csv(build_csv()))
    return prepare_table(columns, TableOptions(target=target, **options))


def store_private_table(owner, file_name="secret.csv"):
    return store_table(file_name, build_table(), owner, is_private=True)


def list_table_upload_paths():
    """Return the path of every admin view that receives a table."""
    import_module(settings.ROOT_URLCONF)  # Registers the admins.
    resolvers = [each for each in admin.site.get_urls() if hasattr(each, "url_patterns")]
    names = [pattern.name or "" for resolver in resolvers for pattern in resolver.url_patterns]
    paths = [reverse(f"admin:{name}") for name in names if "table" in name]
    assert "/admin/games/competition/add/table/" in paths
    return paths
