"""The ASGI application: Django's views and the WebSocket consumers."""

import os

import django
from channels.routing import ProtocolTypeRouter

from neuroweb.handler import SiteHandler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "neuroweb.settings")
django.setup(set_prefix=False)

# Consumers import models, which requires the django.setup() call above.
from neuroweb.websockets import websocket_application  # noqa: E402

application = ProtocolTypeRouter({"http": SiteHandler(), "websocket": websocket_application})
