"""The messages that a browser may send. None contains a board or a score."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from evolution.engine.errors import InputError, format_validation_error

MAX_MOVES_PER_REQUEST = 40

MessageT = TypeVar("MessageT")


class SocketMessage(BaseModel):
    """Rejects unknown fields, and converts no types."""

    model_config = ConfigDict(strict=True, extra="forbid")


class MoveMessage(SocketMessage):
    """Plays the action `move` as the attempt `number`, counted from 1."""

    type: Literal["move"]
    number: int
    move: int | str


class SyncMessage(SocketMessage):
    """Requests the stored state, and sets whether states include the network's values."""

    type: Literal["sync"]
    hints: bool = False


class ResignMessage(SocketMessage):
    """Closes the match."""

    type: Literal["give_up"]


class MoreMovesMessage(SocketMessage):
    """Requests a watched network's next moves, at a search depth."""

    type: Literal["more"]
    moves: int = Field(ge=1, le=MAX_MOVES_PER_REQUEST)
    depth: int = Field(ge=1)


class RestartMessage(SocketMessage):
    """Starts a new watched game."""

    type: Literal["restart"]


MatchMessage = MoveMessage | SyncMessage | ResignMessage
MATCH_MESSAGES: TypeAdapter[MatchMessage] = TypeAdapter(
    Annotated[MatchMessage, Field(discriminator="type")]
)
WATCH_MESSAGES: TypeAdapter[MoreMovesMessage | RestartMessage] = TypeAdapter(
    Annotated[MoreMovesMessage | RestartMessage, Field(discriminator="type")]
)


def parse_message(adapter: TypeAdapter[MessageT], content: dict[str, Any]) -> MessageT:
    """Validate `content` as one of `adapter`'s messages, or raise `InputError`."""
    try:
        return adapter.validate_python(content)
    except ValidationError as error:
        raise InputError(f"Bad message: {format_validation_error(error)}.") from None
