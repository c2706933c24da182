"""Explain a crash whose log shows that the player needed something that a seat lacks."""

import re

from sandbox.limits import COPIED_BYTES, MB

_PROCESS_HINT = (
    "The player tried to start another process, but a seat is one process. Call the code "
    "directly, or use a thread or a pool; end a script with `exec PROGRAM`; compile in the "
    "`build` of submission.yaml."
)
_NETWORK_HINT = (
    "The player tried to use the network, but a seat has none. Put the data that it needs in the "
    "submission, and read it from there."
)
_WRITE_HINT = (
    "The player tried to use a path that is read-only or outside its sandbox. Write new files in "
    "the working directory or in $TMPDIR, not in /tmp. Of the submitted files, at most the "
    f"smallest {COPIED_BYTES // MB} MB can be overwritten."
)
_MODULE_HINT = (
    "The player imports a module that is neither installed nor in the submission; the log names "
    "it. Hand in its files, with the same letter case, or ask staff to install it."
)
# A Python traceback names the module that failed in its last frame.
_LAST_FRAME = r'\.py", line \d+, in \w+\n(?: {4}.*\n){0,3}PermissionError: \[Errno 1\]'
_HINTS = {
    rf"(?:subprocess|popen_fork|multiprocessing/util){_LAST_FRAME}"
    r"|os\.(?:fork|posix_spawn|spawn).*\n(?: {4}.*\n)?PermissionError"
    r"|Cannot run program|Cannot fork"
    r"|\b(?:v?fork|popen|system)(?:\(\))?(?: failed|: Operation not|: Cannot allocate)"
    r"|\bspawn(?:Sync)? (?:\S+ )?EPERM": _PROCESS_HINT,
    rf"socket{_LAST_FRAME}|socket\.gaierror|urlopen error|NameResolutionError|NewConnectionError"
    r"|java\.net\.(?:Socket|UnknownHost|Connect)Exception|\bsocket(?:\(\))?: Operation not"
    r"|\b(?:connect|listen) EPERM|getaddrinfo": _NETWORK_HINT,
    r"Read-only file system|(?:Error|Exception): .{0,60}(?<![\w/])/tmp/": _WRITE_HINT,
    r"ModuleNotFoundError: .*\s*\Z|Cannot find (?:module|package) '"
    r"|Caused by: java\.lang\.ClassNotFoundException": _MODULE_HINT,
}
_SEARCHED_LENGTH = 8000


def find_crash_hint(log: str) -> str:
    """Return the hint for the last recognized error in `log`, or an empty string."""
    matches = [
        (match.end(), hint)
        for pattern, hint in _HINTS.items()
        for match in re.finditer(pattern, log[-_SEARCHED_LENGTH:])
    ]
    return max(matches, default=(0, ""))[1]
