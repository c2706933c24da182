"""The encoding of compressed BLOB columns: MessagePack inside a zstd frame."""

from typing import TypeVar

import zstandard
from msgspec.msgpack import decode, encode

T = TypeVar("T")


def pack_value(value: object) -> bytes:
    return zstandard.compress(encode(value))


def unpack_value(blob: bytes, value_type: type[T]) -> T:
    return decode(zstandard.decompress(blob), type=value_type)
