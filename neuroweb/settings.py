"""Django settings. docs/deployment.md lists the environment variables."""

import math
import os
from contextlib import suppress
from pathlib import Path

import dj_database_url
import platformdirs
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured
from django.utils.functional import SimpleLazyObject

from evolution.task_paths import get_task_file_paths
from neuroweb.presets import PRESET_MODULES
from neuroweb.serving.addresses import parse_public_url


def _read_seconds(variable: str, default: float) -> float:
    text = os.environ.get(variable) or str(default)
    with suppress(ValueError):
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    raise ImproperlyConfigured(f"{variable} must be a number of seconds > 0, got {text!r}.")


# Applications

INSTALLED_APPS = [
    "neuroweb",
    "neuroweb.accounts",
    "neuroweb.learn",
    "games",
    "games.competitions",
    "evolution",
    # Without autodiscovery, which only the URL configuration needs.
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "neuroweb.middleware.DatabaseUnavailableMiddleware",
]

ROOT_URLCONF = "neuroweb.urls"

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "home"

NEUROWEB_PRESET_MODULES = PRESET_MODULES
NEUROWEB_TASK_FILES = get_task_file_paths()
# Each `Job` gets a thread in every worker.
NEUROWEB_WORKER_JOBS = [
    "evolution.runs.episodes.record_next_episode",
    "games.competitions.finals.advance_final_evaluation",
]

# A run's lease expires after this long without a heartbeat from its worker.
NEUROWEB_LEASE_SECONDS = _read_seconds("NEUROWEB_LEASE_SECONDS", default=5)
# Length of a time slice: a run then writes a checkpoint and yields to queued runs.
NEUROWEB_TURN_SECONDS = _read_seconds("NEUROWEB_TURN_SECONDS", default=3)
NEUROWEB_EXPERIMENTER_SECONDS = _read_seconds("NEUROWEB_EXPERIMENTER_SECONDS", default=600)

# Storage

_data_directory = os.environ.get("NEUROWEB_DATA_DIR") or platformdirs.user_data_dir(
    "neuroweb", False
)
DATA_DIR = Path(_data_directory).expanduser().absolute()

_SQLITE = "django.db.backends.sqlite3"
_SQLITE_OPTIONS = {
    # A deferred transaction fails, instead of waiting, when it upgrades to a write lock.
    "transaction_mode": "IMMEDIATE",
    "timeout": 20,
    # With WAL, readers never wait, and NORMAL is safe against corruption.
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
}
_POSTGRESQL_OPTIONS = {
    "connect_timeout": 5,
    # A suspended worker must not keep its row locks.
    "options": "-c idle_in_transaction_session_timeout=10000",
}


def _get_database_config() -> dj_database_url.DBConfig:
    if not (url := os.environ.get("DATABASE_URL")):
        return {"ENGINE": _SQLITE, "NAME": str(DATA_DIR / "neuroweb.sqlite3")}
    try:
        return dj_database_url.parse(url)
    except ValueError:
        # The message omits the URL, which may contain a password.
        raise ImproperlyConfigured(
            "DATABASE_URL must have the form postgres://USER:PASSWORD@HOST/NAME."
        ) from None


# Persistent connections: reconnecting would dominate the latency of a move.
# On PostgreSQL, the web server replaces them with a pool (serving/resources.py).
DATABASES = {"default": _get_database_config() | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
_options = _SQLITE_OPTIONS if DATABASES["default"]["ENGINE"] == _SQLITE else _POSTGRESQL_OPTIONS
DATABASES["default"]["OPTIONS"] = {**_options, **DATABASES["default"].get("OPTIONS", {})}

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Templates and static files

_package = Path(__file__).resolve().parent
# templates/ and static/ are inside the package in a wheel, and beside it in a checkout.
_root = _package if (_package / "templates").is_dir() else _package.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # In a wheel, APP_DIRS finds it. Listed twice, a template would extend its own copy.
        "DIRS": [] if _root == _package else [_root / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_root / "static"]
SERVESTATIC_USE_FINDERS = True

TIME_ZONE = "UTC"
USE_I18N = False

# Security


def _load_secret_key() -> str:
    from neuroweb import data_directory

    return data_directory.get_or_create_secret_key()


# Lazy, so that importing the settings writes no file.
SECRET_KEY = os.environ.get("NEUROWEB_SECRET_KEY") or SimpleLazyObject(_load_secret_key)

# Only `runserver`, which is restricted to loopback, enables it.
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]

# `serve` sets the URLs by which other machines reach it, if it listens on every interface.
NEUROWEB_NETWORK_URLS: list[str] = []

PUBLIC_URL = ""
if _public_url := os.environ.get("NEUROWEB_PUBLIC_URL", "").strip():
    PUBLIC_URL, _public_host = parse_public_url(_public_url)
    ALLOWED_HOSTS = [_public_host]
    # The proxy's Host header may spell the port differently from the browser's Origin header.
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
else:
    # Over plain HTTP on a network, browsers log an error for this header.
    SECURE_CROSS_ORIGIN_OPENER_POLICY = None

# Browsers share cookies between ports, so the default name would collide with other local sites.
SESSION_COOKIE_NAME = "neuroweb_session"

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:", "blob:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

# Logging

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "timestamped": {"format": "%(asctime)s %(message)s", "datefmt": "%Y-%m-%d %H:%M:%S"}
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "timestamped"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "evolution": {"level": "INFO"},
        # Omits the warning that Django logs for each 4xx response.
        "django": {"handlers": [], "level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
    },
}
