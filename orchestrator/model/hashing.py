"""The canonical JSON hash."""

import hashlib
from typing import Any

import msgspec

encode_canonical = msgspec.json.Encoder(order="sorted").encode


def hash_value(value: Any) -> str:
    """Return 32 hex digits of the SHA-256 of `value` as JSON with sorted keys."""
    return hashlib.sha256(encode_canonical(value)).hexdigest()[:32]
