"""Runs an app on the operator's own event loop, until cancelled."""

import asyncio
import logging
import socket
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NoReturn

import uvicorn
from fastapi import FastAPI

from railwright.common.errors import UserError

log = logging.getLogger(__name__)

RELOAD_SECONDS = 10.0


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()  # The command handles signals.


async def serve(
    app: FastAPI, listener: socket.socket, certificates: Path | None = None
) -> NoReturn:
    chain = (certificates / "tls.crt", certificates / "tls.key") if certificates else (None, None)
    config = uvicorn.Config(
        app,
        ssl_certfile=chain[0],
        ssl_keyfile=chain[1],
        lifespan="off",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=2,
        # Longer than the API server keeps an idle connection, so we never close one that it reuses.
        timeout_keep_alive=120,
    )
    try:
        config.load()
    except OSError as error:
        raise UserError(f"Cannot use tls.crt and tls.key in {certificates}: {error}") from error
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        while not (await asyncio.wait([serving], timeout=RELOAD_SECONDS))[0]:
            try:
                if config.ssl and chain[0]:
                    config.ssl.load_cert_chain(chain[0], chain[1])
            except OSError as error:
                log.warning("Cannot reload the certificate in %s: %s", certificates, error)
        raise UserError(f"The server on port {listener.getsockname()[1]} stopped")
    finally:
        server.should_exit = True
        await serving
