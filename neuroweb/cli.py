"""The `neuroweb` command: Django's CLI, plus data directory setup and one-line errors."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module

OVERVIEW = """\
usage: neuroweb COMMAND [options]

Evolve neural networks, watch it happen live, and play against the champions.

  serve    run the site and a worker; start here
  evolve   evolve one run in the foreground
  assess   measure a saved network's strength
  predict  apply a saved network to the rows of a CSV file
  convert  write a network as .json, .onnx or .py
  export   write a run's generations as CSV
  worker   evolve queued runs in the background
  backup   copy the database, also while everything runs
  restore  restore a backup into an empty data directory

`neuroweb COMMAND --help` explains a command. `neuroweb help` lists Django's too."""

HELP_OPTIONS = {"-h", "--help"}
VERSION_OPTIONS = {"version", "--version"}
# The app of each command whose help can be printed without setting up Django.
STANDALONE_PARSERS = {
    **dict.fromkeys(["convert", "evolve", "export", "predict", "worker"], "evolution"),
    **dict.fromkeys(["backup", "restore", "serve"], "neuroweb"),
}
# `backup` must copy the database as it is, and `restore` must find none.
COMMANDS_WITHOUT_SETUP = {
    "assess",
    "backup",
    "check",
    "convert",
    "document_settings",
    "help",
    "predict",
    "restore",
}
COMMANDS_ON_EXISTING_DATA = {"changepassword", "clearsessions", "dumpdata", "export"}
MIGRATION_COMMANDS = {"makemigrations", "migrate", "showmigrations", "sqlmigrate"}
# By command: what `set_up_django` imports for it, without garbage collections.
PRELOADED_MODULES = {
    "evolve": ["evolution.management.evolve_handler", "evolution.engine.jit.cache"],
    "worker": ["evolution.runs.scheduler.worker", "evolution.engine.jit.cache"],
}
EXIT_CODE_INTERRUPTED = 130
# Net allocations between collections. At Python's 700, importing Numba triggers hundreds.
GC_THRESHOLD = 20_000


def main(arguments: list[str] | None = None, *, is_set_up: bool = False) -> None:
    """Run the command that `arguments` name (default: sys.argv).

    `is_set_up` means that the caller has set up Django, and that the database is migrated.
    """
    arguments = arguments or sys.argv[1:]
    if not arguments or arguments[0] in HELP_OPTIONS:
        print(OVERVIEW)
        return
    if arguments[0] in VERSION_OPTIONS:
        from importlib.metadata import version

        print(version("neuroweb"))
        return
    if arguments[0] in STANDALONE_PARSERS and HELP_OPTIONS.intersection(arguments):
        _print_command_help(arguments[0])
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "neuroweb.settings"
    # Runs use BLAS on one thread, and OpenBLAS's others would only busy-wait during start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # pydantic would read every installed package's entry points.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Autobahn's C extension would release the GIL several times for each small socket message.
    os.environ.setdefault("AUTOBAHN_USE_NVX", "0")
    gc.set_threshold(GC_THRESHOLD)
    try:
        with _skip_interpreter_teardown() if sys.argv[1:2] == ["evolve"] else nullcontext():
            _run_and_report_errors(arguments, is_set_up)
    except KeyboardInterrupt:
        sys.exit(EXIT_CODE_INTERRUPTED)
    finally:
        # The interpreter would otherwise traverse every object several times as it exits.
        gc.freeze()


@contextmanager
def _skip_interpreter_teardown() -> Iterator[None]:
    """Unless the block raises, exit after its `atexit` handlers, without freeing any object."""

    def exit_process() -> None:
        # An environment is the only code of users in this process. It may have unflushed files.
        if "gymnasium" not in sys.modules:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0)

    # Handlers run in reverse order of registration.
    atexit.register(exit_process)
    try:
        yield
    except BaseException:
        atexit.unregister(exit_process)
        raise


def _print_command_help(command: str) -> None:
    from django.core.management import load_command_class

    load_command_class(STANDALONE_PARSERS[command], command).print_help("neuroweb", command)


def _run_and_report_errors(arguments: list[str], is_set_up: bool) -> None:
    try:
        _run_command(arguments, is_set_up)
    except BrokenPipeError:
        # The reader, such as `head`, has exited. Python would flush stdout again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if "--traceback" in arguments or (message := _format_expected_error(error)) is None:
            raise
        sys.exit(message)


def _run_command(arguments: list[str], is_set_up: bool) -> None:
    # Imported here, so that printing the overview does not load Django.
    from django.core.management import execute_from_command_line, load_command_class

    if arguments[0] == "serve":
        # It sets up Django itself, after it has started its worker.
        load_command_class("neuroweb", "serve").run_from_argv(["neuroweb", *arguments])
        return
    # The autoreloader calls django.setup() itself, so that it survives a syntax error.
    if arguments[0] != "runserver" and not is_set_up:
        set_up_django(PRELOADED_MODULES.get(arguments[0], []))
        _prepare_data_directory(arguments)
    execute_from_command_line(["neuroweb", *arguments])


def _format_expected_error(error: Exception) -> str | None:
    """Return a one-line message, or None if `error` needs its traceback."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import Error as DatabaseError

    from evolution.engine.errors import DatabaseUnavailableError, InputError

    types = (InputError, DatabaseUnavailableError, ImproperlyConfigured, DatabaseError, OSError)
    if not isinstance(error, types):
        return None
    prefix = "The database cannot be used: " if isinstance(error, DatabaseError) else ""
    return f"Error: {prefix}{' '.join(str(error).split())}"


def set_up_django(module_names: Sequence[str] = ()) -> None:
    """Load the settings, apps and models, and import `module_names`."""
    import django

    # Imported objects live until exit, so they are excluded from garbage collection.
    gc.disable()
    django.setup()
    for module_name in module_names:
        import_module(module_name)
    gc.freeze()
    gc.enable()


def _prepare_data_directory(arguments: list[str]) -> None:
    from django.core.management import get_commands

    from neuroweb import data_directory

    command, *options = arguments
    is_help = command not in get_commands() or HELP_OPTIONS.intersection(options)
    if is_help or command in COMMANDS_WITHOUT_SETUP:
        return
    if command in COMMANDS_ON_EXISTING_DATA or any(map(_is_resume_option, options)):
        data_directory.require_database()
    if command in MIGRATION_COMMANDS:
        data_directory.create_private_database()
    else:
        data_directory.migrate_database()


def _is_resume_option(argument: str) -> bool:
    """Match `--resume`, `--resume=ID` and the abbreviations that argparse accepts."""
    name = argument.partition("=")[0]
    return name.startswith("--r") and "--resume".startswith(name)
