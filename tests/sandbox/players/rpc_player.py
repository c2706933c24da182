"""A player that replies to ["module.function", arguments...] with the function's result."""

import importlib
import json
import os
import time


def handle_request(line):
    request = json.loads(line)
    if not request:
        return b""
    module, _, name = request[0].partition(".")
    try:
        result = getattr(importlib.import_module(module), name)(*request[1:])
    except OSError as error:
        print(error)
        result = False
    return json.dumps({"result": result}).encode() + b"\n"


def open_seat(line):
    return b"{}\n", handle_request


def open_sleeping_seat(line):
    """Sleep for the number of seconds in the `start` line before reading each request."""
    while True:
        write_stdout(b"{}\n")
        time.sleep(float(line))
        os.read(get_protocol_fds()[0], 4096)


def get_protocol_fds():
    """Return the descriptors of this seat's requests and replies."""
    return 3, 4


def write_stdout(data):
    while data:
        data = data[os.write(get_protocol_fds()[1], data) :]
