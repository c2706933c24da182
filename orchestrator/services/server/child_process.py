"""The entry point of the server's children: `python -m ... SERVICE COURSE SANDBOX WORKER_COUNT`."""

import fcntl
import logging
import os
import sqlite3
import sys
import threading
from pathlib import Path

from orchestrator.errors import RunError, UserError
from orchestrator.services.server.check_service import CheckService
from orchestrator.services.server.context import ServerContext
from orchestrator.services.server.supervisor import CHECK_SERVICE
from sandbox.errors import SandboxError


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)  # the cleanup processes of the workspaces remove sandboxes and Ray


def run_service(service: str, course_path: str, sandbox_name: str, worker_count: str) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    context = ServerContext(Path(course_path))
    with (context.directory / f"{service}.lock").open("w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)  # the child of a killed server may still be exiting
        if service == CHECK_SERVICE:
            CheckService(context, sandbox_name).run()
        else:
            # Imported lazily: the check service needs neither numpy nor Ray.
            from orchestrator.services.server.game_service import run_game_service

            run_game_service(context, sandbox_name, int(worker_count) or None)


if __name__ == "__main__":
    logging.basicConfig(format="%(levelname)s: %(message)s")
    try:
        run_service(*sys.argv[1:])
    except KeyboardInterrupt:
        pass
    except (OSError, RunError, SandboxError, UserError, sqlite3.Error) as error:
        sys.exit(f"Error: {error}")
