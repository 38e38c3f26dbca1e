"""The Daphne server, embedded in the calling process."""

import asyncio
import gc
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from daphne.access import AccessLogGenerator
from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server
from django.conf import settings
from django.db import connections
from twisted.internet.defer import Deferred

from evolution.engine.errors import InputError
from neuroweb.asgi import application
from neuroweb.serving import resources
from neuroweb.serving.protocols import (
    MAX_MESSAGE_BYTES,
    LimitedHTTPFactory,
    LimitedWebSocketProtocol,
)
from neuroweb.serving.request_threads import RequestThreadPool

MAX_PORT = 65535
LISTEN_BACKLOG = 512
PING_SECONDS = 10
# How long a shutdown waits for the responses to requests in progress.
SHUTDOWN_TIMEOUT_SECONDS = 3
# A move takes the GIL about ten times. At Python's 5 ms, it would wait out a whole page request.
SWITCH_INTERVAL_SECONDS = 0.001
# Net allocations between garbage collections, each of which stops every socket.
GC_THRESHOLD = 2000


class WebServer(Server):  # type: ignore[misc]
    """Serves the site on `host`, and calls `on_listening` with the bound port before it starts."""

    def __init__(self, host: str, port: int, on_listening: Callable[[int], None]) -> None:
        if not host:
            raise InputError("--host must be an address, got ''.")
        if not 0 <= port <= MAX_PORT:
            raise InputError(f"--port must be between 0 and {MAX_PORT}, got {port}.")
        [endpoint] = build_endpoint_description_strings(host, port)
        super().__init__(
            self.dispatch_connection,
            endpoints=[f"{endpoint}:backlog={LISTEN_BACKLOG}"],
            # Under the autoreloader, the main thread handles signals.
            signal_handlers=threading.current_thread() is threading.main_thread(),
            action_logger=AccessLogGenerator(sys.stdout) if settings.DEBUG else None,
            ready_callable=self.on_ready,
            ping_interval=PING_SECONDS,
            ping_timeout=PING_SECONDS,
            websocket_max_message_size=MAX_MESSAGE_BYTES,
            websocket_max_frame_size=MAX_MESSAGE_BYTES,
            proxy_forwarded_address_header="X-Forwarded-For" if settings.PUBLIC_URL else None,
        )
        self.address_label = f"{host}, port {port}"
        self.on_listening = on_listening
        self.listen_failure: Any = None
        self.limits = resources.compute_connection_limits(resources.raise_file_limit())
        self.request_threads = RequestThreadPool(self.limits.max_concurrent_requests)

    def run(self) -> None:
        """Serve until SIGINT or SIGTERM. Raise InputError if the address cannot be bound."""
        if self.signal_handlers:
            # A shell starts background jobs with SIGINT ignored, and Twisted would keep that.
            signal.signal(signal.SIGINT, signal.default_int_handler)
        resources.enable_connection_pool()
        super().run()
        if self.listen_failure:
            cause = self.listen_failure.value.socketError.strerror
            raise InputError(
                f"Cannot listen on {self.address_label}: {cause}. Choose another port or host."
            )

    async def dispatch_connection(self, scope: Any, receive: Any, send: Any) -> None:
        """Call the ASGI application. HTTP requests above max_concurrent_requests wait in order."""
        if scope["type"] == "http":
            async with self.request_threads.acquire_thread():
                await application(scope, receive, send)
        else:
            await application(scope, receive, send)

    def listen_success(self, port: Any) -> None:
        # Daphne has no parameter for the factory. No connection has been accepted yet.
        port.factory.doStop()
        port.factory = self.http_factory = LimitedHTTPFactory(self, self.limits)
        port.factory.doStart()
        super().listen_success(port)

    def listen_error(self, failure: Any) -> None:
        self.listen_failure = failure
        self.stop()

    def on_ready(self) -> None:
        self.ws_factory.protocol = LimitedWebSocketProtocol
        self.ws_factory.setProtocolOptions(autoPingRestartOnAnyTraffic=False)
        [(_, port)] = self.listening_addresses
        self.on_listening(port)
        connections.close_all()
        # After on_listening, so that the worker does not inherit the CPU affinity.
        resources.pin_server_threads(port)
        sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)
        gc.freeze()
        gc.set_threshold(GC_THRESHOLD)

    def kill_all_applications(self) -> Deferred[None]:
        # Daphne's method raises at the first connection without an application, e.g. an idle one.
        return Deferred.fromFuture(asyncio.ensure_future(self._stop_applications()))

    async def _stop_applications(self) -> None:
        await self.request_threads.drain_requests(SHUTDOWN_TIMEOUT_SECONDS)
        for details in self.connections.values():
            if task := details.get("application_instance"):
                task.cancel()
