"""Descriptions of settings for the admin's form and the reference, from their pydantic model."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel


@dataclass(frozen=True, slots=True)
class FieldSpec:
    """One setting's type, description and permitted values."""

    name: str
    # As in JSON Schema: integer, number, boolean or string.
    kind: str
    description: str
    choices: tuple[object, ...]
    min_value: float | None
    max_value: float | None
    range: str


def get_field_specs(model: type[BaseModel]) -> list[FieldSpec]:
    """Return a specification for each field of the model."""
    properties = model.model_json_schema()["properties"]
    return [_build_field_spec(name, schema) for name, schema in properties.items()]


def format_cli_value(value: object) -> str:
    """Return the value as `--set` takes it."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _build_field_spec(name: str, schema: dict[str, Any]) -> FieldSpec:
    return FieldSpec(
        name=name,
        kind=schema.get("type", "string"),
        description=schema.get("description", ""),
        choices=tuple(schema.get("enum", ())),
        min_value=schema.get("minimum", schema.get("exclusiveMinimum")),
        max_value=schema.get("maximum", schema.get("exclusiveMaximum")),
        range=_format_range(schema),
    )


def _format_range(schema: dict[str, Any]) -> str:
    if "minimum" in schema and "maximum" in schema:
        return f"{schema['minimum']:,.12g} to {schema['maximum']:,.12g}"
    labels = {
        "minimum": "at least",
        "exclusiveMinimum": "above",
        "maximum": "at most",
        "exclusiveMaximum": "below",
    }
    return ", ".join(
        f"{label} {schema[key]:,.12g}" for key, label in labels.items() if key in schema
    )
