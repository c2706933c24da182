"""`tourney serve`: run the server until it is interrupted."""

import contextlib
import logging
import shlex
import signal
from pathlib import Path

from orchestrator.console import print_status
from orchestrator.errors import RunError
from orchestrator.services.server.supervisor import start_services
from orchestrator.web.server import create_server, open_listener


def run_server(course_path: Path, host: str, port: int, worker_count: int | None) -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn re-raises it when done
    with (
        contextlib.suppress(KeyboardInterrupt),
        start_services(course_path, worker_count) as server,
    ):
        try:
            listener = open_listener(host, port)
        except OSError as error:
            raise RunError(
                f"cannot listen on --host {host} --port {port}: {error.strerror}"
            ) from None
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print_status(f"Sandbox: {server.sandbox_description}\nServing at {url}")
        print_status(
            f"For the links: tourney links {shlex.quote(str(course_path))} --base-url {url}"
        )
        if not server.context.get_view().groups:
            print_status("There are no groups yet. Set `roster:` in the course file to name them.")
        create_server(server.context).run([listener])
