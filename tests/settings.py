"""The site's settings, with a temporary data directory and database.

NEUROWEB_TEST_DATABASE_URL runs the database tests on PostgreSQL.
"""

import os
import tempfile

_data_directory = tempfile.TemporaryDirectory(prefix="neuroweb-tests-", ignore_cleanup_errors=True)
os.environ["NEUROWEB_DATA_DIR"] = _data_directory.name
for _name in ("NEUROWEB_PUBLIC_URL", "NEUROWEB_SECRET_KEY", "NEUROWEB_TASKS"):
    os.environ.pop(_name, None)
os.environ["DATABASE_URL"] = os.environ.get("NEUROWEB_TEST_DATABASE_URL", "")

from neuroweb.settings import *

# Commands that tests start use the SQLite file in their own data directory.
if not os.environ.pop("DATABASE_URL"):
    # A file, because threads and locks behave differently in memory.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}

# A connection left open in a socket's thread would keep the test database from being dropped.
DATABASES["default"]["CONN_MAX_AGE"] = 0
# A test's transaction may idle while kernels compile, and PostgreSQL must not end it.
DATABASES["default"]["OPTIONS"].pop("options", None)

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
