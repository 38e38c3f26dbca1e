"""Limits on connections, request bodies and WebSocket messages, enforced below Django."""

import re
from http import HTTPStatus
from typing import Any
from weakref import WeakSet

from daphne.http_protocol import HTTPFactory
from daphne.ws_protocol import WebSocketProtocol
from twisted.web.http import HTTPChannel

from evolution.engine.network import MAX_FILE_BYTES
from evolution.runs.datasets import MAX_UPLOAD_BYTES
from evolution.web.sockets import MAX_MESSAGE_LENGTH
from neuroweb.serving.resources import ConnectionLimits

# These exceed the application's own limits, which give more specific errors.
MAX_MESSAGE_BYTES = 32 * MAX_MESSAGE_LENGTH
MAX_REQUEST_BYTES = 2 * MAX_FILE_BYTES
MAX_TABLE_REQUEST_BYTES = MAX_UPLOAD_BYTES + MAX_REQUEST_BYTES
# The upload page of every `PresetModelAdmin`, and its column list. The nginx example has it too.
TABLE_UPLOAD_PATH_PATTERN = re.compile(rb"/admin/\w+/\w+/add/table/")
# How long a rejected connection may be silent before it is closed.
LINGER_SECONDS = 5


class LimitedWebSocketProtocol(WebSocketProtocol):  # type: ignore[misc]
    """Drops a peer that stops reading, and applies the size limit to incoming messages only."""

    last_ping: float

    def onMessage(self, payload: bytes, is_binary: bool) -> None:
        # Daphne buffers without limit for a peer that stops reading, until a ping times out.
        # It postpones the ping on every message, so it would never drop a peer that keeps sending.
        last_ping = self.last_ping
        super().onMessage(payload, is_binary)
        self.last_ping = last_ping

    def sendMessage(self, payload: bytes, is_binary: bool) -> None:
        # Autobahn's method raises on a closing socket, and on a message above the incoming limit.
        if self.state == self.STATE_OPEN:
            self.sendPreparedMessage(self.factory.prepareMessage(payload, is_binary))


class LimitedHTTPChannel(HTTPChannel):
    """Rejects a request by its headers. Daphne would store the whole body before Django sees it."""

    transport: Any
    factory: Any
    _path: Any
    is_over_capacity = False
    is_rejected = False
    has_served_request = False

    @property
    def is_idle(self) -> bool:
        """Whether this is a keep-alive connection between two requests."""
        return self.has_served_request and not self.requests and not self.transport.disconnecting

    def connectionMade(self) -> None:
        super().connectionMade()  # type: ignore[no-untyped-call]
        self.factory.transports.add(self.transport)
        if self.is_over_capacity:
            self.setTimeout(LINGER_SECONDS)  # type: ignore[no-untyped-call]

    def allHeadersReceived(self) -> None:
        if self.is_over_capacity:
            message = "The site has too many visitors right now. Try again in a moment."
            self._reject_request(HTTPStatus.SERVICE_UNAVAILABLE, message)
        elif self.length is None:
            message = "A request must have a Content-Length header."
            self._reject_request(HTTPStatus.LENGTH_REQUIRED, message)
        elif self.length > MAX_REQUEST_BYTES and not self._is_permitted_table_upload(self.length):
            message = (
                f"That upload is too large: {self.length:,} bytes. "
                f"A table to train on may have at most {MAX_UPLOAD_BYTES:,} bytes, "
                f"and any other file {MAX_FILE_BYTES:,}."
            )
            self._reject_request(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
        else:
            super().allHeadersReceived()  # type: ignore[no-untyped-call]

    def allContentReceived(self) -> None:
        if self.is_rejected:
            self.setRawMode()  # type: ignore[no-untyped-call]
        else:
            self.has_served_request = True
            super().allContentReceived()  # type: ignore[no-untyped-call]

    def rawDataReceived(self, data: bytes) -> None:
        if not self.is_rejected:
            super().rawDataReceived(data)

    def _is_permitted_table_upload(self, length: int) -> bool:
        is_table_upload = TABLE_UPLOAD_PATH_PATTERN.match(self._path) is not None
        return is_table_upload and length <= MAX_TABLE_REQUEST_BYTES

    def _reject_request(self, status: HTTPStatus, message: str) -> None:
        """Respond, then discard input until the client closes or is silent for LINGER_SECONDS.

        Browsers read the response only after sending the whole body. Closing with unread input
        would reset the connection, and they would show a network error.
        """
        self.is_rejected = True
        self.setTimeout(LINGER_SECONDS)  # type: ignore[no-untyped-call]
        self.transport.write(
            f"HTTP/1.1 {status.value} {status.phrase}\r\n"
            f"Content-Type: text/plain\r\nContent-Length: {len(message)}\r\n"
            f"Connection: close\r\n\r\n{message}".encode()
        )

    def dataReceived(self, data: bytes) -> None:
        if self.is_rejected:
            self.resetTimeout()  # type: ignore[no-untyped-call]
        else:
            super().dataReceived(data)  # type: ignore[no-untyped-call]


class LimitedHTTPFactory(HTTPFactory):  # type: ignore[misc]
    """Keeps the number of open connections, WebSockets included, within `limits`."""

    protocol = LimitedHTTPChannel

    def __init__(self, server: Any, limits: ConnectionLimits) -> None:
        super().__init__(server)
        self.limits = limits
        # Transports and not channels, because a WebSocket upgrade replaces the channel.
        self.transports: WeakSet[Any] = WeakSet()

    def buildProtocol(self, address: Any) -> Any:
        if len(self.transports) >= self.limits.max_connections:
            self.transports = WeakSet(item for item in self.transports if not item.disconnected)
        excess_count = len(self.transports) - self.limits.max_connections
        if excess_count >= self.limits.max_rejected_connections:
            # Twisted closes the socket at once.
            return None
        channel = super().buildProtocol(address)
        channel.is_over_capacity = excess_count >= 0 and not self._release_connection()
        return channel

    def _release_connection(self) -> bool:
        """Close one idle keep-alive connection, if any. Return whether a new connection fits."""
        active_count = 0
        for transport in self.transports:
            channel = transport.protocol
            if not isinstance(channel, LimitedHTTPChannel):
                active_count += 1
            elif channel.is_idle:
                channel.loseConnection()  # type: ignore[no-untyped-call]
                return True
            elif not (channel.is_over_capacity or transport.disconnecting):
                active_count += 1
        return active_count < self.limits.max_connections
