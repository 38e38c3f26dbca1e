"""Stores prepared tables, so that runs and pages do not depend on the original file."""

import hashlib
import json
from datetime import timedelta
from functools import lru_cache, partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from evolution.engine.errors import InputError
from evolution.engine.network.preprocessing import Preprocessing
from evolution.engine.preset import Preset
from evolution.models.dataset import Dataset
from evolution.runs.access import Account
from evolution.tasks.table.dataset import PreparedTable, Splits
from evolution.tasks.table.preset import PREFIX, build_table_preset
from evolution.tasks.table.task import TableTask

MAX_FILE_NAME_LENGTH = 80
DIGEST_LENGTH = 8
# PostgreSQL sends a value as at most 1 GB of hexadecimal text.
MAX_STORED_BYTES = 500_000_000
# Enough for 100,000 rows of 50 numbers with 8 digits each.
MAX_UPLOAD_BYTES = 50_000_000
UNUSED_DATASET_LIFETIME = timedelta(days=1)
# A cached preset keeps its rows in memory once they have been used.
CACHED_PRESET_COUNT = 4


def store_table(
    file_name: str, table: PreparedTable, owner: Account | None = None, is_private: bool = False
) -> Dataset:
    """Store the table. Repeating the call with the same arguments returns the same row."""
    size = sum(array.nbytes for examples in table.splits for array in examples)
    if size > MAX_STORED_BYTES:
        raise InputError(
            f"The prepared table has {size:,} bytes (4 for each input and output of each row), "
            f"and a stored one may have at most {MAX_STORED_BYTES:,}."
        )
    identity = {
        "fingerprint": table.compute_fingerprint(),
        "owner_id": None if owner is None else owner.pk,
        "is_private": is_private,
    }
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:DIGEST_LENGTH]
    label = "".join(filter(str.isprintable, file_name))[:MAX_FILE_NAME_LENGTH]
    dataset, _ = Dataset.objects.defer("splits").get_or_create(
        name=f"{PREFIX}{label}@{digest}",
        defaults={
            **identity,
            "description": table.description,
            "preprocessing": table.preprocessing.model_dump_json(),
            "splits": table.splits.to_bytes(),
        },
    )
    if not Dataset.objects.filter(pk=dataset.pk, **identity).update(stored_at=timezone.now()):
        raise InputError(f"Another table has the name {dataset.name!r}. Rename the file.")
    return dataset


def get_dataset_id(name: str, user: Account | None = None) -> int:
    """Return a stored table's ID, or raise `InputError`. One that `user` may not see is missing."""
    datasets = Dataset.objects.all() if user is None else Dataset.objects.visible_to(user)
    if dataset_id := datasets.filter(name=name).values_list("pk", flat=True).first():
        return dataset_id
    raise _create_missing_error(name)


def load_table_preset(name: str) -> Preset:
    """Return a stored table's preset, or raise `InputError`. Its rows load on first use."""
    return _build_preset(get_dataset_id(name), name)


def delete_dataset_if_unused(dataset_id: int) -> None:
    """Delete the table unless a run or a group of runs refers to it."""
    _delete_unused(Dataset.objects.filter(pk=dataset_id))


def delete_expired_datasets() -> None:
    """Delete the tables that got no run within `UNUSED_DATASET_LIFETIME`."""
    _delete_unused(Dataset.objects.filter(stored_at__lt=timezone.now() - UNUSED_DATASET_LIFETIME))


def _delete_unused(datasets: QuerySet[Dataset]) -> None:
    unused = datasets.filter(runs=None, run_groups=None).only("pk")
    if unused.exists():
        with transaction.atomic():
            unused.delete()


@lru_cache(CACHED_PRESET_COUNT)
def _build_preset(dataset_id: int, name: str) -> Preset:
    dataset = Dataset.objects.defer("splits").filter(pk=dataset_id).first()
    if dataset is None:
        raise _create_missing_error(name)
    preprocessing = Preprocessing.model_validate_json(dataset.preprocessing)
    task = TableTask(name, preprocessing, dataset.fingerprint, partial(_load_splits, name))
    return build_table_preset(task, dataset.description)


def _load_splits(name: str) -> Splits:
    data = Dataset.objects.filter(name=name).values_list("splits", flat=True).first()
    if data is None:
        raise _create_missing_error(name)
    return Splits.from_bytes(bytes(data))


def _create_missing_error(name: str) -> InputError:
    return InputError(
        f"There is no stored table {name[:100]!r}. A table is deleted with its last run, or after "
        "a day without one."
    )
