"""Matches for any two-player game of turns, from rules in OpenSpiel's terms."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Self

from evolution.engine.errors import InputError
from games.base import Game, MatchContext, NetworkPlayer, Outcome, Position


class TurnBasedGame(Game):
    """A subclass gives the rules. A player is an index into `sides`, and may move twice running."""

    scoring = "points"

    @abstractmethod
    def new_initial_state(self) -> Position:
        """Return the position before the first action."""

    @abstractmethod
    def current_player(self, position: Position) -> int:
        """Return the player to move in a non-terminal position."""

    @abstractmethod
    def legal_actions(self, position: Position) -> Sequence[Any]:
        """Return the members of `actions` that the current player may take."""

    @abstractmethod
    def apply_action(self, position: Position, action: Any) -> Position:
        """Return the position after a legal action, without modifying `position`."""

    @abstractmethod
    def returns(self, position: Position) -> tuple[float, float]:
        """Return each player's reward in a terminal position. The greater one wins."""

    @abstractmethod
    def get_observation(self, position: Position) -> Any:
        """Return the position in the notation that `NetworkPlayer.move` takes."""

    def describe_illegal_action(self, position: Position, action: Any) -> str:
        """Tell the person why `action` is not among the legal actions."""
        return f"The move {action} is not possible now."

    def get_duel_game(self) -> Self:
        """Return the instance for games between networks, which must not delay people's moves."""
        return self

    def choose_opponent_action(self, context: MatchContext, position: Position) -> Any:
        """Ask the opponent for its action, by exactly one call of `context.opponent.move`."""
        return context.opponent.move(self.get_observation(position))

    def start_match(self, context: MatchContext) -> Iterator[Position]:
        return self._play_until_persons_turn(context, self.new_initial_state())

    def play_turn(
        self, context: MatchContext, position: Position, action: Any
    ) -> Iterator[Position]:
        if action not in self.legal_actions(position):
            raise InputError(self.describe_illegal_action(position, action))
        return self._play_until_persons_turn(context, self.apply_action(position, action))

    def get_outcome(self, context: MatchContext, position: Position) -> Outcome:
        if not self.is_terminal(position):
            return Outcome.LOSS
        returns, person = self.returns(position), self.sides.index(context.side)
        return Outcome.from_return(returns[person] - returns[1 - person])

    def get_action_values(
        self, context: MatchContext, position: Position, player: NetworkPlayer
    ) -> dict[Any, float]:
        return player.values(self.get_observation(position))

    def _play_until_persons_turn(
        self, context: MatchContext, position: Position
    ) -> Iterator[Position]:
        person = self.sides.index(context.side)
        yield position
        while not self.is_terminal(position) and self.current_player(position) != person:
            position = self.apply_action(position, self.choose_opponent_action(context, position))
            yield position
