"""A snapshot of the source of a task file and of the sibling modules that it imports."""

import ast
import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import evolution

# A file's modification time, change time, size and inode, or None if it does not exist.
FileStamp = tuple[int, int, int, int] | None

FINGERPRINT_BYTES = 16
# They are no siblings of a task file in the project's root directory.
OWN_PACKAGE_DIRECTORIES = [
    Path(evolution.__file__).resolve().parent.with_name(name)
    for name in ("evolution", "games", "neuroweb")
]


class TaskSources:
    """Reads each file once and executes none. Imports inside functions are followed too."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.contents: dict[Path, bytes] = {}
        # Also for the files that an import would find if they existed.
        self.stamps: dict[Path, FileStamp] = {}
        # The file of each top-level module or regular package that is imported from the directory.
        self.siblings: dict[str, Path] = {}
        self.add_file(path)

    @property
    def fingerprint(self) -> str:
        """A hash of the contents, which depends neither on the directory nor on line endings."""
        sources = sorted(
            (
                "" if path == self.path else path.relative_to(self.path.parent).as_posix(),
                content.splitlines(),
            )
            for path, content in self.contents.items()
        )
        return hashlib.blake2b(repr(sources).encode(), digest_size=FINGERPRINT_BYTES).hexdigest()

    def add_file(self, path: Path) -> None:
        """Add a file, if it is readable, and the sibling modules that it imports."""
        if path in self.stamps:
            return
        # The stamp comes first, so that an edit during the read makes the snapshot outdated.
        self.stamps[path] = get_file_stamp(path)
        try:
            self.contents[path] = path.read_bytes()
        except OSError:
            return
        for name in _find_imported_names(self.contents[path]):
            self._add_sibling(name)

    def _add_sibling(self, name: str) -> None:
        package = self.path.parent / name
        if package in OWN_PACKAGE_DIRECTORIES:
            return
        for path in (package.with_suffix(".py"), package / "__init__.py"):
            self.add_file(path)
            if path in self.contents and path != self.path:
                self.siblings[name] = path
        for path in package.glob("**/*.py"):
            self.add_file(path)


def get_file_stamp(path: Path) -> FileStamp:
    """Return values that change whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def are_stamps_current(stamps: Mapping[Path, FileStamp]) -> bool:
    """Return whether none of the files was changed, created or deleted."""
    return all(get_file_stamp(path) == stamp for path, stamp in stamps.items())


def _find_imported_names(source: bytes) -> Iterator[str]:
    """Yield the top-level name of each absolute import. The import itself reports bad syntax."""
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
