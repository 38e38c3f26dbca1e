"""The base classes of the API's query parameters and responses."""

from typing import Annotated, Any

from django.urls import reverse
from pydantic import (
    AfterValidator,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from evolution.engine.fitness import restore_sign

# The range of a database's integer column.
MAX_INTEGER = 2**63 - 1


class QuerySchema(BaseModel):
    """An endpoint's query parameters. An unknown one is an error, so no typo is ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def restore_unknown_parameters(cls, values: dict[str, Any], info: ValidationInfo) -> Any:
        """Ninja passes only the declared parameters, so `extra` alone would reject nothing."""
        query = info.context["request"].GET if info.context else {}
        return values | {name: query[name] for name in query if name not in cls.model_fields}


class ResponseSchema(BaseModel):
    """A response body, read from an object's attributes. Only declared fields are exposed."""

    model_config = ConfigDict(from_attributes=True)


def read_attribute(path: str, **options: Any) -> Any:
    """Return a field whose value is at a dotted attribute path of the source, which is no dict."""
    return Field(validation_alias=AliasPath(*path.split(".")), **options)


class ScoredSchema(ResponseSchema):
    """A response with fitness or scores, which are stored negated if the run minimizes."""

    is_minimized: bool = read_attribute(
        "run.is_minimized", description="Whether lower fitness and scores are better."
    )


# A field of a `ScoredSchema`, with the sign that the pages show.
Score = Annotated[
    float | None, AfterValidator(lambda score, info: restore_sign(score, info.data["is_minimized"]))
]


def create_url_validator(url_name: str) -> Any:
    """Return a validator that converts a primary key to the path of the named URL."""
    return BeforeValidator(lambda pk: reverse(url_name, args=[pk]))
