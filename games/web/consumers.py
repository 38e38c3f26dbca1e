"""The sockets for playing and for watching. docs/playing.md lists their messages."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from evolution.engine.errors import InputError
from evolution.web.sockets import CLOSE_RETRY, JsonSocket, run_in_thread
from games.arena import limits, matches
from games.arena.policies import MAX_CONCURRENT_SEARCHES
from games.arena.visitors import SessionCheck, Visitor
from games.arena.watching import SpectatorSession
from games.base import RulesError
from games.models import Match, NetworkCopy
from games.web import messages
from games.web.serializers import serialize_match

# Answers the moves that need a search, so that no other move waits for a thread.
# Each thread can hold a database connection.
SLOW_MOVE_EXECUTOR = ThreadPoolExecutor(MAX_CONCURRENT_SEARCHES, "slow move")


class SessionChangedError(Exception):
    """The session or the account that opened a socket is no longer valid."""


class MatchConsumer(JsonSocket):
    """Answers every message with the match's full state."""

    match: Match
    session_check: SessionCheck
    show_hints = False

    async def connect(self) -> None:
        state = await run_in_thread(self._join_match)()
        await self.accept()
        await self.send_json(state)

    async def receive_json(self, content: dict[str, Any], **kwargs: Any) -> None:
        message = messages.parse_message(messages.MATCH_MESSAGES, content)
        executor = _get_executor(self.match.depth)
        try:
            await self.send_json(await run_in_thread(self._authorize_and_handle, executor)(message))
        except SessionChangedError:
            # The browser reconnects with its current cookie, so a player who has just signed in
            # continues, and one who has signed out is rejected by `connect`.
            await self.close_with_error("Your sign-in has changed. Reconnecting…", CLOSE_RETRY)

    def handle_message(self, message: messages.MatchMessage) -> dict[str, Any]:
        """Apply a message from the match's player, and return the state to send."""
        try:
            return self._build_state(refusal=self._apply_message(message))
        except (matches.StaleMoveError, NetworkCopy.DoesNotExist):
            self._load_match()
            notice = "" if self.match.is_closed else "This game had moved on elsewhere."
            return self._build_state(notice=notice)
        except RulesError as error:
            return self._build_state(notice=str(error))

    def _join_match(self) -> dict[str, Any]:
        self._load_match()
        if not Visitor.from_session(self.scope["user"], self.scope["session"]).owns(self.match):
            raise InputError("Only its player can move in this game.")
        self.session_check = SessionCheck(self.scope["user"], self.scope["session"])
        return self._build_state()

    def _authorize_and_handle(self, message: messages.MatchMessage) -> dict[str, Any]:
        if not self.session_check.is_valid():
            raise SessionChangedError
        return self.handle_message(message)

    def _apply_message(self, message: messages.MatchMessage) -> str:
        """Return why a move is illegal, or else ""."""
        if not isinstance(message, messages.MoveMessage):
            self._load_match()
        if isinstance(message, messages.SyncMessage):
            self.show_hints = message.hints
            return ""
        address, match = (self.scope.get("client") or [""])[0], self.match
        previous_count, refusal = len(match.opponent_actions), ""
        if isinstance(message, messages.MoveMessage):
            refusal = matches.play_move(match, message.number, message.move)
        else:
            limits.check_playout_budget(address, match.game)
            matches.resign_match(match)
        if match.is_closed:
            limits.charge_playout(address, match.game, len(match.opponent_actions) - previous_count)
        return refusal

    def _load_match(self) -> None:
        # The document is read only if the network's player is not cached.
        queryset = Match.objects.select_related("network").defer("network__document")
        match = queryset.filter(key=self.scope["url_route"]["kwargs"]["key"]).first()
        if match is None:
            raise InputError("This game no longer exists.")
        matches.close_if_obsolete(match)
        self.match = match

    def _build_state(self, notice: str = "", refusal: str = "") -> dict[str, Any]:
        has_values = self.show_hints and not self.match.is_closed
        try:
            values = matches.reveal_action_values(self.match) if has_values else None
        except RulesError as error:
            values, notice = None, str(error)
        state = serialize_match(self.match)
        return {**state, "values": values, "notice": notice, "refusal": refusal}


class WatchConsumer(JsonSocket):
    """Plays only on request, so that a spectator who stops reading costs nothing."""

    async def connect(self) -> None:
        arguments = {**self.scope["url_route"]["kwargs"], "user": self.scope.get("user")}
        self.spectator = await run_in_thread(SpectatorSession)(**arguments)
        await self.accept()
        await self._start_game()

    async def receive_json(self, content: dict[str, Any], **kwargs: Any) -> None:
        message = messages.parse_message(messages.WATCH_MESSAGES, content)
        if isinstance(message, messages.MoreMovesMessage):
            play_moves = run_in_thread(self.spectator.play_moves, _get_executor(message.depth))
            frames = await play_moves(message.moves, message.depth)
            await self.send_json({"type": "moves", "frames": frames, "depth": message.depth})
        else:
            await self._start_game()

    async def _start_game(self) -> None:
        frame = await run_in_thread(self.spectator.start_game)()
        await self.send_json({"type": "start", "frame": frame})


def _get_executor(depth: int) -> ThreadPoolExecutor | None:
    return SLOW_MOVE_EXECUTOR if depth > 1 else None
