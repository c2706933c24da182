"""Serves the application with uvicorn."""

import socket

import uvicorn

from orchestrator.services.server.context import ServerContext
from orchestrator.web.app import create_app

_SHUTDOWN_TIMEOUT_SECONDS = 5


def create_server(context: ServerContext) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(context),
        access_log=False,  # URLs contain links
        log_level="warning",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
    )
    return uvicorn.Server(config)


def open_listener(host: str, port: int) -> socket.socket:
    family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    listener = socket.create_server(address, family=family, backlog=2048)
    # Connections inherit this. asyncio sets it only on sockets that name their protocol.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
