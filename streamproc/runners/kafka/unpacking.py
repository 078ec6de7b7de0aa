"""Unpacks compressed batches within a limit. aiokafka has none, and a batch of 200 kB can unpack to 200 MB.

The layout is that of https://kafka.apache.org/documentation/#recordbatch.
"""

import mmap
import struct
from collections.abc import Iterator

import cramjam
from aiokafka.codec import snappy_decode
from aiokafka.consumer import fetcher
from aiokafka.record.memory_records import MemoryRecords
from aiokafka.record.util import calc_crc32c, encode_varint

from streamproc.events.topics import NOT_UNPACKED
from streamproc.events.wire import MAX_UNPACKED_BYTES

_LENGTH_AT, _LENGTH_FROM, _MAGIC_AT, _CRC_AT, _CRC_FROM = 8, 12, 16, 17, 21
_CODEC_AT, _LAST_OFFSET_AT, _COUNT_AT, _RECORDS_AT = 22, 23, 57, 61
_CODEC_BITS, _SNAPPY = 0b111, 2
_UNPACK_INTO = {1: cramjam.gzip.decompress_into, 3: cramjam.lz4.decompress_into, 4: cramjam.zstd.decompress_into}
_BYTES_A_FETCH = 4_000_000


def limit_unpacking() -> None:
    """For every consumer in this process."""
    fetcher.MemoryRecords = lambda fetched: MemoryRecords(unpacked(fetched))


def unpacked(fetched: bytes) -> bytes:
    """The first batches of one partition's reply, uncompressed. The consumer asks again for those that are left out."""
    batches, size = [], 0
    for batch in _batches(fetched):
        batches.append(_uncompressed(batch) if _is_compressed(batch) else batch)
        if (size := size + len(batches[-1])) >= _BYTES_A_FETCH:
            break
    return b"".join(batches) or fetched


def _batches(fetched: bytes) -> Iterator[bytes]:
    start = 0
    while start + _RECORDS_AT <= len(fetched):
        stop = start + _LENGTH_FROM + struct.unpack_from(">I", fetched, start + _LENGTH_AT)[0]
        if stop > len(fetched):  # a reply may end in the middle of a batch
            return
        yield fetched[start:stop]
        start = stop


def _is_compressed(batch: bytes) -> bool:
    """False for one that is damaged, so that aiokafka reports it."""
    if len(batch) < _RECORDS_AT or batch[_MAGIC_AT] != 2 or not batch[_CODEC_AT] & _CODEC_BITS:
        return False
    return bool(calc_crc32c(batch[_CRC_FROM:]) == struct.unpack_from(">I", batch, _CRC_AT)[0])


def _uncompressed(batch: bytes) -> bytes:
    result = bytearray(batch[:_RECORDS_AT])
    records = _unpack(batch[_CODEC_AT] & _CODEC_BITS, batch[_RECORDS_AT:])
    if records is None:
        records = _stand_in(offset_delta=struct.unpack_from(">i", batch, _LAST_OFFSET_AT)[0])
        struct.pack_into(">i", result, _COUNT_AT, 1)
    result += records
    result[_CODEC_AT] &= ~_CODEC_BITS
    struct.pack_into(">i", result, _LENGTH_AT, len(result) - _LENGTH_FROM)
    struct.pack_into(">I", result, _CRC_AT, calc_crc32c(memoryview(result)[_CRC_FROM:]))
    return bytes(result)


def _unpack(codec: int, packed: bytes) -> bytes | None:
    """None if it is too large."""
    if codec == _SNAPPY:  # which shrinks nothing to less than a twenty-second
        return bytes(snappy_decode(packed))
    with mmap.mmap(-1, MAX_UNPACKED_BYTES) as room:  # takes memory only as it is filled
        try:
            return room[: _UNPACK_INTO[codec](packed, room)]
        except cramjam.DecompressionError:
            return None


def _stand_in(offset_delta: int) -> bytes:
    """One record, with no key and no headers."""
    body, record = bytearray(1), bytearray()
    for number in (0, offset_delta, -1, len(NOT_UNPACKED)):
        encode_varint(number, body.append)
    body += NOT_UNPACKED + b"\0"
    encode_varint(len(body), record.append)
    return bytes(record + body)
