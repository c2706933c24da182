"""The values of `--sandbox`. The CLI imports this module at startup, so it imports no backend."""

from enum import StrEnum


class BackendName(StrEnum):
    AUTO = "auto"  # `DOCKER` if it is available, otherwise `NATIVE`
    DOCKER = "docker"
    NATIVE = "native"
    NATIVE_INSECURE = "native-insecure"  # `NATIVE`, with a fallback to Landlock alone
    NONE = "none"
