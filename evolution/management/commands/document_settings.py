from collections.abc import Iterator
from typing import Any

from evolution.engine.algorithms import ALGORITHMS
from evolution.engine.preset import Preset
from evolution.engine.settings import Settings
from evolution.management.base import NoChecksCommand
from evolution.runs.field_specs import FieldSpec, format_cli_value, get_field_specs
from evolution.runs.registry import get_presets

INTRODUCTION = """\
# Presets and settings

A preset is an algorithm, a task, settings and a budget. Change a setting in the admin, or with
`neuroweb evolve PRESET --set KEY=VALUE`. A run stores every value that it used.
`--algorithm NAME` runs a preset's task with another algorithm, and that algorithm's settings.

This page comes from the settings' own definitions: `neuroweb document_settings > docs/settings.md`.
"""


class Command(NoChecksCommand):
    help = "Write every preset and setting as Markdown, your own tasks' included."

    def handle(self, **options: Any) -> None:
        self.stdout.write("\n".join(_render_page(list(get_presets().values()))))


def _render_page(presets: list[Preset]) -> Iterator[str]:
    yield INTRODUCTION
    yield "## Presets\n"
    yield from _render_header("preset", "algorithm", "other algorithms", "budget", "description")
    for preset in presets:
        own = preset.algorithm.name
        others = [
            f"`{each.name}`" for each in preset.get_compatible_algorithms() if each.name != own
        ]
        cells = f"`{own}`", ", ".join(others), str(preset.budget), preset.description
        yield _render_row(f"`{preset.name}`", *cells)
    common = list(Settings.model_fields)
    yield from _render_section("Settings of every run", get_field_specs(Settings), presets)
    for name, algorithm in ALGORITHMS.items():
        specs = [
            spec for spec in get_field_specs(algorithm.settings_type) if spec.name not in common
        ]
        owners = [preset for preset in presets if preset.algorithm.name == name] or [
            preset.with_algorithm(name)
            for preset in presets
            if not algorithm.get_incompatibility(preset.task)
        ]
        if owners:
            yield from _render_section(f"Algorithm `{name}`: {algorithm.title}", specs, owners)
    for names, specs in _group_task_settings(presets).items():
        title = "Task settings of " + ", ".join(f"`{name}`" for name in names)
        yield from _render_section(title, specs, [each for each in presets if each.name in names])


def _render_section(title: str, specs: list[FieldSpec], presets: list[Preset]) -> Iterator[str]:
    yield f"\n## {title}\n"
    yield from _render_header("setting", "description", "range", "value")
    for spec in specs:
        cells = spec.description, _format_range(spec), _format_values(spec, presets)
        yield _render_row(f"`{spec.name}`", *cells)


def _group_task_settings(presets: list[Preset]) -> dict[tuple[str, ...], list[FieldSpec]]:
    """Group the settings that belong to no algorithm by the names of the presets that have them."""
    owners: dict[FieldSpec, tuple[str, ...]] = {}
    for preset in presets:
        for spec in get_field_specs(type(preset.settings)):
            if spec.name not in preset.algorithm.settings_type.model_fields:
                owners[spec] = (*owners.get(spec, ()), preset.name)
    groups: dict[tuple[str, ...], list[FieldSpec]] = {}
    for spec, names in owners.items():
        groups.setdefault(names, []).append(spec)
    return groups


def _format_range(spec: FieldSpec) -> str:
    choices = (True, False) if spec.kind == "boolean" else spec.choices
    return (
        ", ".join(map(format_cli_value, choices))
        or spec.range
        or spec.kind.replace("string", "text")
    )


def _format_values(spec: FieldSpec, owners: list[Preset]) -> str:
    """Return the most common value, followed by the presets that differ."""
    names: dict[str, list[str]] = {}
    for preset in owners:
        names.setdefault(format_cli_value(getattr(preset.settings, spec.name)), []).append(
            preset.name
        )
    most_common, *others = sorted(names, key=lambda value: -len(names[value]))
    return "<br>".join(
        [f"`{most_common}`", *(f"`{value}`: {', '.join(names[value])}" for value in others)]
    )


def _render_header(*titles: str) -> list[str]:
    return [_render_row(*titles), _render_row(*["---"] * len(titles))]


def _render_row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
