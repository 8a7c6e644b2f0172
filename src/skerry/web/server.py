"""Starting the page's server on this machine alone, and leaving nothing behind."""

import os
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import uvicorn
from fastapi import FastAPI
from nicegui import ui

from skerry.errors import InputError
from skerry.web.guard import Guard
from skerry.web.page import ICON, build_page
from skerry.web.workers import Workers

_HOST = "127.0.0.1"
_SECONDS_TO_RECONNECT = 10


def serve_page(port: int, opens_browser: bool, memory: int | None) -> None:
    """Serve until Ctrl-C. With the port 0, the system picks a free one."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"cannot listen on port {port}: {cause}; give another --port") from error
    port = listener.getsockname()[1]
    token = secrets.token_urlsafe(24)
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        with suppress(AttributeError):  # Windows has no SIGHUP.
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with suppress(KeyboardInterrupt), listener, _own_folder(), closing(Workers(memory)) as workers:
        app = FastAPI(openapi_url=None)

        @ui.page("/", title="Skerry", favicon=ICON)
        async def index() -> None:
            await build_page(workers)

        ui.run_with(
            app,
            language="en-US",
            tailwind=False,
            binding_refresh_interval=None,
            reconnect_timeout=_SECONDS_TO_RECONNECT,
            gzip_middleware_factory=None,
            show_welcome_message=False,
        )
        address = f"http://{_HOST}:{port}/?token="
        print(f"Open {address}{token}\nCtrl-C stops it.", flush=True)
        first_token = secrets.token_urlsafe(24) if opens_browser else None
        if first_token:
            opened = address + first_token
            threading.Thread(target=webbrowser.open, args=[opened], daemon=True).start()
        guarded = Guard(app, port, token, first_token)
        config = uvicorn.Config(guarded, log_level="warning", timeout_graceful_shutdown=1)
        uvicorn.Server(config).run([listener])


@contextmanager
def _own_folder() -> Iterator[None]:
    """Have this process and its workers keep all temporary files in one folder, which then goes."""
    with tempfile.TemporaryDirectory(prefix="skerry-", ignore_cleanup_errors=True) as folder:
        tempfile.tempdir = os.environ["TMPDIR"] = folder
        yield
