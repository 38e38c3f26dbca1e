"""Imports a user's task file in a child process, and gives the parent presets that refer to it."""

import sys
import traceback
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType
from typing import Any, Protocol, runtime_checkable

from evolution.engine.errors import InputError
from evolution.engine.executors.child import is_child_process
from evolution.engine.executors.process_pool import ProcessPool
from evolution.engine.preset import Preset
from evolution.engine.task import Task
from evolution.tasks.function_task import FunctionTask
from evolution.tasks.task_sources import OWN_PACKAGE_DIRECTORIES, FileStamp, TaskSources

IMPORT_TIMEOUT_SECONDS = 60.0
MODULE_NAME = "__neuroweb_task__"


class StaleTaskError(InputError):
    """A task file was edited between the registry's import and a child process's."""


@dataclass(frozen=True)
class TaskFile:
    """The result of importing a task file: its presets, or else an error message."""

    stamps: dict[Path, FileStamp]
    presets: list[Preset] = field(default_factory=list)
    error: str = ""


@dataclass(frozen=True)
class PresetReference:
    """Identifies a preset in one version of a task file."""

    path: Path
    preset_name: str
    fingerprint: str

    def resolve_task(self) -> Any:
        """Import the file once in this child process, and return the task that it defines."""
        return _resolve_task(self)

    def call_function(self, role: str, *arguments: Any) -> Any:
        return self.resolve_task().functions[role](*arguments)


@runtime_checkable
class FileTaskFactory(Protocol):
    """A task that a task file may define, other than a `FunctionTask`."""

    def create_file_task(self, reference: PresetReference) -> Task[Any]:
        """Return a task that reaches the user's objects only through `reference.resolve_task`."""


class FileTask(FunctionTask):
    """A task from a task file. It holds none of the user's objects, so it can be sent anywhere."""

    def __init__(self, task: FunctionTask, reference: PresetReference) -> None:
        functions: dict[str, Any] = {
            role: partial(reference.call_function, role) for role in task.functions
        }
        super().__init__(task.signature, functions, task.options)
        self.reference = reference
        self.fingerprint = reference.fingerprint

    def warm_up(self) -> None:
        """Load the kernels, then the file, whose directory could shadow Numba's imports."""
        super().warm_up()
        self.reference.resolve_task()


def load_task_file(path: Path) -> TaskFile:
    """Import the file at this absolute path in a new child process."""
    sources = TaskSources(path)
    if path not in sources.contents:
        cause = "it cannot be read." if path.is_file() else "there is no such file."
        return TaskFile(sources.stamps, error=cause)
    with closing(ProcessPool(1, partial(_describe_task_file, path))) as pool:
        try:
            task_file: TaskFile = pool.wait_until_initialized(IMPORT_TIMEOUT_SECONDS)[0]
        except Exception as error:
            return TaskFile(sources.stamps, error=str(error))
    return task_file


# The rest of this module runs in child processes only.


class _SnapshotLoader(SourceFileLoader):
    """Compiles the fingerprinted source. Cached bytecode can miss an edit within one second."""

    def __init__(self, name: str, path: Path, sources: TaskSources) -> None:
        super().__init__(name, str(path))
        sources.add_file(path)
        self._source = sources.contents[path]

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)


class _SiblingFinder:
    """Makes the modules in the task file's directory load from the snapshot."""

    def __init__(self, sources: TaskSources) -> None:
        self._sources = sources

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        base = self._sources.path.parent.joinpath(*name.split("."))
        if any(map(base.is_relative_to, OWN_PACKAGE_DIRECTORIES)):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin not in (f"{base}.py", str(base / "__init__.py")):
            return None
        spec.loader = _SnapshotLoader(name, Path(spec.origin), self._sources)
        return spec


def _describe_task_file(path: Path) -> TaskFile:
    sources = TaskSources(path)
    try:
        presets = _import_presets(sources)
    except InputError as error:
        return TaskFile(sources.stamps, error=str(error))
    references = [
        replace(preset, task=_create_file_task(preset, path, sources.fingerprint))
        for preset in presets.values()
    ]
    return TaskFile(sources.stamps, references)


def _create_file_task(preset: Preset, path: Path, fingerprint: str) -> Task[Any]:
    task, reference = preset.task, PresetReference(path, preset.name, fingerprint)
    if isinstance(task, FileTaskFactory):
        return task.create_file_task(reference)
    assert isinstance(task, FunctionTask)
    return FileTask(task, reference)


@cache
def _resolve_task(reference: PresetReference) -> Task[Any]:
    if not is_child_process():
        raise RuntimeError(f"{reference.preset_name} needs an executor's map function.")
    sources = TaskSources(reference.path)
    if reference.path not in sources.contents:
        raise StaleTaskError(f"The task file of {reference.preset_name} cannot be read.")
    try:
        presets = _import_presets(sources)
    except InputError as error:
        # The message of a run is public, so the cause goes only into its traceback.
        raise InputError(f"The task file of {reference.preset_name} failed to import.") from error
    if sources.fingerprint != reference.fingerprint or reference.preset_name not in presets:
        raise StaleTaskError(f"The task file of {reference.preset_name} changed while it loaded.")
    return presets[reference.preset_name].task


def _import_presets(sources: TaskSources) -> dict[str, Preset]:
    """Import the file, and return its presets by name."""
    _check_sibling_names(sources)
    exported = getattr(_import_module(sources), "PRESETS", None)
    if not isinstance(exported, list | tuple) or not all(type(p) is Preset for p in exported):
        raise InputError("it needs a list of presets named PRESETS.")
    presets = {}
    for preset in exported:
        is_supported = type(preset.task) is FunctionTask or isinstance(preset.task, FileTaskFactory)
        parts = preset.task, preset.algorithm, preset.settings
        if not is_supported or not all(map(_is_own_class, map(type, parts))):
            raise InputError(
                f"the preset {preset.name!r} does not come from make_preset or make_game."
            )
        if preset.name in presets:
            raise InputError(f"the preset name {preset.name!r} is used twice.")
        presets[preset.name] = preset
    return presets


def _is_own_class(class_: type) -> bool:
    """Return whether the parent process can import `class_` without running a user's code."""
    path = getattr(sys.modules.get(class_.__module__), "__file__", None)
    return path is not None and any(
        map(Path(path).resolve().is_relative_to, OWN_PACKAGE_DIRECTORIES)
    )


def _check_sibling_names(sources: TaskSources) -> None:
    for name, path in sources.siblings.items():
        if name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path):
            raise InputError(
                f"its sibling {path.relative_to(sources.path.parent)} has the name of the module "
                f"{name!r}, which is already loaded. Rename the sibling."
            )


def _import_module(sources: TaskSources) -> object:
    """Execute the file as `python FILE` would, but under a name other than `__main__`."""
    path = sources.path
    sys.argv[:] = [str(path)]
    sys.path.insert(0, str(path.parent))
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _SiblingFinder(sources))
    loader = _SnapshotLoader(MODULE_NAME, path, sources)
    spec = spec_from_file_location(MODULE_NAME, path, loader=loader)
    assert spec is not None
    module = sys.modules[MODULE_NAME] = module_from_spec(spec)
    try:
        loader.exec_module(module)
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" (line {frame.lineno})" for frame in frames if frame.filename == str(path)]
        raise InputError(f"{type(error).__name__}: {error}{''.join(lines[-1:])}") from error
    return module
