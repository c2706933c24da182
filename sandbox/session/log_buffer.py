"""A bounded log that retains the head and the tail of its input."""

from sandbox.limits import LOG_END_BYTES


class LogBuffer:
    __slots__ = ("_data", "_omitted_bytes")

    def __init__(self) -> None:
        self._data = bytearray()
        self._omitted_bytes = 0

    def append(self, data: bytes | bytearray) -> None:
        self._data += data
        if (excess := len(self._data) - 2 * LOG_END_BYTES) > 0:
            del self._data[LOG_END_BYTES : LOG_END_BYTES + excess]
            self._omitted_bytes += excess

    def get_text(self) -> str:
        marker = (
            f"\n[... {self._omitted_bytes:,} bytes omitted ...]\n".encode()
            if self._omitted_bytes
            else b""
        )
        content = self._data[:LOG_END_BYTES] + marker + self._data[LOG_END_BYTES:]
        return content.decode(errors="replace")
