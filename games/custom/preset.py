"""`make_game` turns a user's rules into a self-play preset."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from evolution.engine.algorithms.es.algorithm import EsSettings, EvolutionStrategy
from evolution.engine.budget import Budget
from evolution.engine.errors import InputError, format_validation_error
from evolution.engine.network.schema import MAX_INPUTS
from evolution.engine.preset import Preset
from evolution.engine.settings import compose_settings
from evolution.tasks.function_preset import NAME_PATTERN
from games.custom.checker import check_rules
from games.custom.rules import (
    EMPTY_CELL,
    RULES_METHODS,
    CheckedRules,
    GameSpec,
    Piece,
    Rules,
    Symmetry,
)
from games.custom.task import MAX_DEPTH, GridGameSettings, GridGameTask

# On a 360 px screen, the cells of a wider board would be smaller than a touch target of 24 px.
MAX_BOARD_SIDE = 12
MAX_BUTTON_COUNT = 20
MAX_TIMEOUT_SECONDS = 60
DEFAULT_PIECES = {"X": Piece("X", "#4f46e5", "X"), "O": Piece("O", "#c2410c", "O")}
# Python rules allow few games, which an evolution strategy over a linear network uses best.
DEFAULT_SETTINGS = {
    "population": 24,
    "hidden_layers": "",
    "output_transfers": "linear",
    "population_opponents": 2,
    "hall_of_fame_opponents": 2,
    "openings": 1,
    "champion_openings": 4,
}
ALGORITHM_DEFAULTS = {"neat": {"max_stagnation": 0, "max_links": 2 * MAX_INPUTS}}


def _check_printable(text: str) -> str:
    if not text.isprintable() or text != text.strip():
        raise ValueError(f"must be printable, without spaces around it, got {text!r}")
    return text


_Text = Annotated[str, AfterValidator(_check_printable)]
_Label = Annotated[_Text, Field(min_length=1, max_length=30)]


class _PieceArguments(BaseModel, from_attributes=True, defer_build=True):
    name: _Label
    color: str = Field(pattern=r"^#[0-9a-fA-F]{6}$")
    symbol: _Text = Field(max_length=2)


class _GameArguments(BaseModel, defer_build=True):
    """Validates the fields of `GameSpec`, and copies them into built-in types."""

    name: str = Field(pattern=f"^{NAME_PATTERN.pattern}$")
    title: _Text = Field(min_length=1, max_length=50)
    description: _Text = Field(max_length=500)
    rows: int = Field(ge=1, le=MAX_BOARD_SIDE)
    columns: int = Field(ge=1, le=MAX_BOARD_SIDE)
    pieces: dict[Annotated[_Text, Field(min_length=1, max_length=1)], _PieceArguments]
    sides: tuple[_Label, _Label]
    buttons: tuple[_Label, ...] = Field(max_length=MAX_BUTTON_COUNT)
    symmetry: Symmetry
    depth: int = Field(ge=1, le=MAX_DEPTH)
    timeout: float = Field(gt=0, le=MAX_TIMEOUT_SECONDS)

    @model_validator(mode="after")
    def validate_combination(self) -> Self:
        if not self.pieces or EMPTY_CELL in self.pieces:
            raise ValueError(f"pieces needs a key, and {EMPTY_CELL!r} is reserved for empty cells")
        if (count := len(self.pieces) * self.rows * self.columns) >= MAX_INPUTS:
            raise ValueError(f"len(pieces) * rows * columns must be < {MAX_INPUTS}, got {count}")
        for name, labels in (("sides", self.sides), ("buttons", self.buttons)):
            if len(set(labels)) < len(labels):
                raise ValueError(f"{name} must be distinct, got {list(labels)}")
        # In JSON, the keys for the cell 7 and for a button "7" would be equal.
        if any(label.isdecimal() for label in self.buttons):
            raise ValueError(f"buttons must not be plain numbers, got {list(self.buttons)}")
        return self

    def to_spec(self) -> GameSpec:
        pieces = {key: Piece(**dict(piece)) for key, piece in self.pieces.items()}
        return replace(GameSpec(**dict(self)), pieces=pieces)


def make_game(
    name: str,
    rules: Rules,
    *,
    rows: int,
    columns: int,
    pieces: Mapping[str, Piece] = DEFAULT_PIECES,
    sides: Sequence[str] = ("X", "O"),
    buttons: Sequence[str] = (),
    title: str | None = None,
    symmetry: Symmetry = "none",
    depth: int = 2,
    timeout: float = 5,
    generations: int | None = None,
    seconds: float | None = 60,
    **settings: object,
) -> Preset:
    """Check `rules` by random games, and return the preset that evolves players by self-play.

    An action is a cell's index, `row * columns + column`, or one of the labels in `buttons`.
    `pieces` describes each character of `rules.get_board`, and `sides` names players 0 and 1. The
    first paragraph of the rules' docstring is shown to players. Opponents search `depth` moves
    ahead, for which the rules may take `timeout` seconds. A board's value is the network's mean
    over the images that `symmetry` names. All other keywords are run settings.
    """
    _check_methods(rules)
    docstring = inspect.cleandoc(rules.__doc__ or "A game for two players.")
    arguments = {
        "name": name,
        "title": name if title is None else title,
        "description": " ".join(docstring.split("\n\n")[0].split()),
        "rows": rows,
        "columns": columns,
        "pieces": pieces,
        "sides": sides,
        "buttons": buttons,
        "symmetry": symmetry,
        "depth": depth,
        "timeout": timeout,
    }
    try:
        spec = _GameArguments.model_validate(arguments).to_spec()
    except ValidationError as error:
        raise InputError(f"Bad argument: {format_validation_error(error)}.") from None
    budget = Budget(generations, seconds)
    preset = Preset(
        name=spec.name,
        title=spec.title,
        description=spec.description,
        algorithm=EvolutionStrategy(),
        task=GridGameTask(spec, check_rules(CheckedRules(rules, spec)), rules),
        settings=compose_settings(EsSettings, GridGameSettings)(**DEFAULT_SETTINGS),
        generations=budget.generations,
        seconds=budget.seconds,
        algorithm_defaults=ALGORITHM_DEFAULTS,
    )
    return replace(preset, settings=preset.resolve(settings))


def _check_methods(rules: object) -> None:
    if isinstance(rules, type):
        raise InputError(f"rules must be an instance, such as {rules.__name__}(), got the class.")
    if missing := [name for name in RULES_METHODS if not callable(getattr(rules, name, None))]:
        raise InputError(f"rules lacks these methods: {', '.join(missing)}.")
