"""The life cycle of a command's container: upload, run, download, remove.

The container shares no directory with the host. It is removed only after its results are on the
host; until then `CONTAINER_FILE` in the results directory names it, and blocks other writers.
"""

import contextlib
import logging
import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from orchestrator.errors import RunError
from orchestrator.services.container import transfer
from orchestrator.services.container.command_files import CommandFiles
from orchestrator.services.container.docker_cli import call_docker
from orchestrator.services.container.image import prepare_image
from orchestrator.storage.locking import CONTAINER_FILE, hold_writer_lock
from sandbox.backends.selection import CONTAINER_VARIABLE

# Supervisors need SYS_ADMIN and no AppArmor profile to create namespaces and mounts, as in the
# `native` sandbox. SYS_PTRACE lets the limit monitor read seats' memory maps. Seats have none.
_CAPABILITIES = "SYS_ADMIN SYS_CHROOT SYS_PTRACE SYS_NICE SETUID SETGID KILL DAC_OVERRIDE FOWNER"
CONTAINER_OPTIONS = [
    "--init",
    "--network=none",
    "--hostname=tourney",
    "--label=tourney",
    "--log-driver=none",
    "--shm-size=1g",
    "--cap-drop=ALL",
    *(f"--cap-add={name}" for name in _CAPABILITIES.split()),
    "--security-opt=no-new-privileges",
    "--security-opt=apparmor=unconfined",
    "--security-opt=label=disable",
    f"--env={CONTAINER_VARIABLE}=1",
]
_FORWARDED_VARIABLES = ["TERM", "COLORTERM", "NO_COLOR", "COLUMNS", "HOME"]

_logger = logging.getLogger(__name__)


class _PendingResults(msgspec.Struct):
    """The content of `CONTAINER_FILE`."""

    container: str
    directory: str  # inside the container
    uploaded_hashes: dict[str, str]


def run_in_container(argv: Sequence[str], files: CommandFiles) -> int:
    """Run `tourney ARGV` in a new container, on this terminal, and return its exit status."""
    image, results = prepare_image(), files.results_directory
    with contextlib.ExitStack() as stack:
        if results and files.writes_results:
            results.mkdir(parents=True, exist_ok=True)
            stack.enter_context(hold_writer_lock(results))
        has_terminal = all(map(os.isatty, range(3)))
        container = _create_container(image, argv, has_terminal)
        removal = stack.enter_context(contextlib.ExitStack())
        removal.callback(call_docker, "rm", "--force", container)
        directories = [Path.cwd(), *(path.parent for path in files.outputs)]
        transfer.upload_paths(container, files.inputs, directories, results)
        if results and files.writes_results:
            source = str(results.resolve())
            pending = _PendingResults(container, source, transfer.hash_tree(results))
            (results / CONTAINER_FILE).write_bytes(msgspec.json.encode(pending))
            removal.pop_all()
        with _forward_signals(container):
            exit_status = _start_container(container, has_terminal)
            if results and files.writes_results:
                _fetch_results(results)
            for path in files.outputs:
                try:
                    transfer.download_file(container, path)
                except RunError:
                    if not exit_status:  # a failed command may not have written `path`
                        raise
        return exit_status


def _create_container(image: str, argv: Sequence[str], has_terminal: bool) -> str:
    return call_docker(
        "create",
        *CONTAINER_OPTIONS,
        *(["--interactive", "--tty"] if has_terminal else []),
        *(f"--env={name}" for name in _FORWARDED_VARIABLES),
        f"--env=TZ={os.environ.get('TZ', f':{transfer.TIME_ZONE_PATH}')}",
        "--env=XDG_CACHE_HOME=/var/cache/tourney",
        f"--volume={image.replace(':', '-cache-')}:/var/cache/tourney",
        f"--workdir={Path.cwd()}",
        image,
        *argv,
    )


@contextlib.contextmanager
def _forward_signals(container: str) -> Iterator[None]:
    """Interrupt the command instead of this process, which must still download the results."""

    def interrupt_command(*_: object) -> None:
        with contextlib.suppress(RunError):  # the container is not running
            call_docker("kill", "--signal=INT", container)

    with contextlib.ExitStack() as stack:
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                stack.callback(signal.signal, number, signal.signal(number, interrupt_command))
        yield


def _start_container(container: str, has_terminal: bool) -> int:
    """Run the container to its end. With a terminal, Ctrl-C reaches it as input."""
    command = ["docker", "start", "--interactive" if has_terminal else "--attach", container]
    client_status = subprocess.run(command, start_new_session=not has_terminal).returncode
    exit_status = int(call_docker("wait", container)) or client_status
    return exit_status if exit_status in (0, 2, 130) else 1


def _fetch_results(results: Path) -> None:
    path = results / CONTAINER_FILE
    try:
        pending = msgspec.json.decode(path.read_bytes(), type=_PendingResults)
        call_docker("stop", "--signal=INT", pending.container)
        transfer.download_results(
            pending.container, pending.directory, results, pending.uploaded_hashes
        )
    except (RunError, msgspec.DecodeError) as error:
        raise RunError(
            f"cannot copy the last run's games from its container: {error}\nStart Docker and "
            f"repeat the command. If the container was deleted, delete {path} to play them again."
        ) from None
    path.unlink()
    call_docker("rm", "--force", pending.container)


def recover_results(results: Path) -> None:
    """Stop the container that a killed run left, and download its games into `results`."""
    with hold_writer_lock(results, is_recovery=True):
        _logger.warning("Recovering the games of an interrupted run from its container.")
        _fetch_results(results)
