"""The exceptions of the sandbox package."""


class SandboxError(Exception):
    """Docker, a supervisor or the host failed. Never attributed to a player; a retry may work."""


class SandboxUnavailableError(SandboxError):
    """The backend cannot run on this host. The message gives the reason and the remedy."""


class MissingToolError(SandboxUnavailableError):
    """The runtime lacks an executable that a program needs."""


class HostOutOfMemoryError(SandboxError):
    """The kernel killed a sandboxed process that was within its limits."""

    def __str__(self) -> str:
        return "The host ran out of memory, and the kernel killed a sandboxed process."


class BuildError(Exception):
    """The build failed because of the submission. The message includes the build log."""


class ContainerRequiredError(SandboxUnavailableError):
    """The Docker daemon can isolate seats only if all of tourney runs in a container."""
