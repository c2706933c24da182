"""Buffered, non-blocking I/O with one seat process."""

import fcntl
import os
import re
import select
import termios
import time

from sandbox.control_protocol import Exit, Job
from sandbox.instances.instance import SandboxInstance, SeatProcess
from sandbox.limits import MAX_LINE_BYTES
from sandbox.seat_status import SeatStatus
from sandbox.session.log_buffer import LogBuffer

_REPLY_START_PATTERN = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t\r]*+(\{[ \t\r]*+["}])', re.MULTILINE)
_match_single_reply = re.compile(rb'\{["}].*\n').fullmatch
_READ_BYTES = 1 << 16
_FREE_READ_BYTES = 1 << 12  # the CPU time of larger reads is attributed to the seat
_PARSE_SECONDS_PER_BYTE = 20e-9  # estimated cost of parsing a very long reply


class SeatConnection:
    """The pipes, buffers and log of a seat.

    While `is_idle`, no data is buffered, so an exchange can be a single write and a single read.
    """

    def __init__(
        self, number: int, instance: SandboxInstance, job: Job, process: SeatProcess
    ) -> None:
        self.number, self.instance, self.job, self.pid = number, instance, job, process.pid
        self.stdin, self.stdout, self.stderr = process.stdin, process.stdout, process.stderr
        self.is_idle = True
        self.reply: bytes | None = None  # the next complete reply
        self.is_line_too_long = False
        self.log = LogBuffer()
        self.status, self.message = SeatStatus.OK, ""
        self.exit: Exit | None = None
        self.read_overhead_seconds = 0.0  # host CPU time spent on its output
        self._write_buffer = b""
        self._read_buffer = bytearray()
        self._scan_offset = 0  # `_read_buffer` has no newline before this offset
        self._poller = select.poll()
        self._poller.register(self.stdout, select.POLLIN)
        self._poller.register(self.stderr, select.POLLIN)
        self.poll_events = self._poller.poll

    @property
    def has_reply(self) -> bool:
        """Whether a reply is ready. Its request must be fully sent, which bounds the buffer."""
        return self.reply is not None and not self._write_buffer

    @property
    def is_disconnected(self) -> bool:
        return self.stdout < 0 and self.reply is None

    @property
    def has_partial_line(self) -> bool:
        return bool(self._read_buffer)

    def has_read_request(self) -> bool:
        unread_count = fcntl.ioctl(self.stdin, termios.FIONREAD, bytes(4))
        return not self._write_buffer and not any(unread_count)

    def send_input(self, data: bytes) -> None:
        self._write_buffer += data
        self._flush_input()
        self._update_poll_events()

    def try_read_reply(self) -> bytes | None:
        """Return the reply if a single read yields exactly one reply line (the fast path)."""
        if self.is_idle:
            try:
                data = os.read(self.stdout, 4096)
            except BlockingIOError:
                return None
            if _match_single_reply(data):
                return data
            self._buffer_output(data)
        return None

    def pop_reply(self) -> bytes | None:
        reply, self.reply = self.reply, None
        if reply and len(reply) > _READ_BYTES:
            self.read_overhead_seconds += len(reply) * _PARSE_SECONDS_PER_BYTE
        self._buffer_output(b"")
        return reply

    def process_io(self) -> bool:
        """Perform all I/O that does not block. Return whether any pipe was ready."""
        if not (events := self.poll_events(0)):
            return False
        start_time, size = time.thread_time(), 0
        for fd, _ in events:
            if fd == self.stdin:
                self._flush_input()
            elif not (data := os.read(fd, _READ_BYTES)):
                self._close_output(fd)
            else:
                size += len(data)
                (self._buffer_output if fd == self.stdout else self.log.append)(data)
        self._update_poll_events()
        if size > _FREE_READ_BYTES and self.reply is None:
            self.read_overhead_seconds += time.thread_time() - start_time
        return True

    def _buffer_output(self, data: bytes) -> None:
        """Buffer `data` from stdout. Complete lines before the next reply go to the log."""
        buffer = self._read_buffer
        buffer += data
        if self.reply is None:
            newline_index = buffer.find(b"\n", self._scan_offset)
            self.is_line_too_long |= (
                len(buffer) if newline_index < 0 else newline_index
            ) > MAX_LINE_BYTES
            if newline_index >= 0 and not self.is_line_too_long:
                end = buffer.rfind(b"\n") + 1
                if match := b"{" in buffer and _REPLY_START_PATTERN.search(buffer, 0, end):
                    line_start, start = match.start(), match.start(1)
                    end = buffer.index(b"\n", start) + 1
                    self.reply = bytes(buffer[start:end])
                self.log.append(buffer[: line_start if match else end])
                del buffer[:end]
            self._scan_offset = 0 if self.reply else len(buffer)
        self._update_poll_events()

    def _flush_input(self) -> None:
        try:
            self._write_buffer = self._write_buffer[os.write(self.stdin, self._write_buffer) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # the seat may have written its replies in advance
            self._write_buffer = b""

    def _update_poll_events(self) -> None:
        """Poll only the pipes that can make progress, which bounds the read buffer."""
        self.is_idle = not (
            self._write_buffer or self._read_buffer or self.reply or self.stdout < 0
        )
        self._set_poll_events(self.stdin, select.POLLOUT if self._write_buffer else 0)
        self._set_poll_events(
            self.stdout, 0 if self.reply or self.is_line_too_long else select.POLLIN
        )

    def _set_poll_events(self, fd: int, events: int) -> None:
        if fd >= 0:
            self._poller.register(fd, events)
            if not events:
                self._poller.unregister(fd)

    def _close_output(self, fd: int) -> None:
        self._set_poll_events(fd, 0)
        os.close(fd)
        if fd == self.stdout:
            self.stdout = -1
            if self._read_buffer:  # the last line needs no newline
                self._buffer_output(b"\n")
        else:
            self.stderr = -1

    def drain_output(self) -> bool:
        """Move available output to the log. Return whether an output pipe is still open."""
        self.log.append((self.reply or b"") + self._read_buffer)
        self.reply, self.is_line_too_long = None, False
        self._read_buffer.clear()
        self._update_poll_events()
        for fd, _ in self.poll_events(0):
            if fd == self.stdin:
                self._flush_input()
            elif data := os.read(fd, _READ_BYTES):
                self.log.append(data)
            else:
                self._close_output(fd)
        self.close_input_if_sent()
        return self.stdout >= 0 or self.stderr >= 0

    def close_input_if_sent(self) -> None:
        if not self._write_buffer:
            self.close_input()

    def close_input(self) -> None:
        if self.stdin >= 0:
            self._set_poll_events(self.stdin, 0)
            os.close(self.stdin)
            self.stdin, self._write_buffer = -1, b""

    def close(self) -> None:
        self.close_input()
        for fd in self.stdout, self.stderr:
            if fd >= 0:
                os.close(fd)
        self.stdout = self.stderr = -1
        self.is_idle = False
