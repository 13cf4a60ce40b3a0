"""Checkpoints in append-only files.

The ledger stores a checkpoint for unmeasured work too. So the parser state is masked with a
keystream that can be derived only from the file's content, which also proves on resuming that the
file is the same.
"""

from hashlib import sha256, shake_128
from typing import IO, NamedTuple

import msgspec
from msgspec import Struct

from gitmeter.clients.jsonl.parser import ParserState
from gitmeter.clients.jsonl.records import DECODE_ERRORS
from gitmeter.model.sources import Source

SAMPLE_BYTES = 2048  # taken from each end of the consumed part of a file, to derive the keystream
VERIFIER_BYTES = 16


class _StoredCheckpoint(Struct, gc=False):
    """The content of `Checkpoint.state`: a MessagePack map with these keys."""

    offset: int
    source_size: int  # a file that has changed without growing beyond this was rewritten
    verifier: bytes  # the start of the keystream
    masked_state: bytes


class ResumePoint[S: ParserState](NamedTuple):
    state: S
    offset: int


class CheckpointCodec[S: ParserState]:
    """Encodes and decodes the checkpoints of `source`, which is open as `file`.

    Both operations move the file position.
    """

    def __init__(self, file: IO[bytes], source: Source, initial_state: S) -> None:
        self._file = file
        self._source = source
        self._state_type = type(initial_state)
        self._encoded_initial_state = msgspec.msgpack.encode(initial_state)

    def encode_checkpoint(self, state: S, offset: int, is_complete: bool) -> bytes:
        """Return the stored form of `state` at `offset`. `is_complete` is False for a pause."""
        encoded_state = msgspec.msgpack.encode(state)
        keystream = self._derive_keystream(offset, len(encoded_state))
        stored = _StoredCheckpoint(
            offset=offset,
            source_size=self._source.size if is_complete else offset,
            verifier=keystream[:VERIFIER_BYTES],
            masked_state=_apply_mask(encoded_state, keystream[VERIFIER_BYTES:]),
        )
        return msgspec.msgpack.encode(stored)

    def decode_checkpoint(self, data: bytes) -> ResumePoint[S] | None:
        """Return where to resume, or None unless `data` is valid and the file has only grown."""
        try:
            stored = msgspec.msgpack.decode(data, type=_StoredCheckpoint)
            if not 0 <= stored.offset <= stored.source_size < self._source.size:
                return None
            keystream = self._derive_keystream(stored.offset, len(stored.masked_state))
            if keystream[:VERIFIER_BYTES] != stored.verifier:
                return None
            encoded_state = _apply_mask(stored.masked_state, keystream[VERIFIER_BYTES:])
            state = msgspec.msgpack.decode(encoded_state, type=self._state_type)
        except DECODE_ERRORS:
            return None
        return ResumePoint(state, stored.offset)

    def _derive_keystream(self, offset: int, state_size: int) -> bytes:
        """Return a verifier, followed by a mask of `state_size` bytes."""
        sample_size = min(offset, SAMPLE_BYTES)
        seed = sha256(b"%d %d " % (offset, self._source.file_id) + self._encoded_initial_state)
        for sample_offset in (0, offset - sample_size):
            self._file.seek(sample_offset)
            seed.update(self._file.read(sample_size))
        return shake_128(seed.digest()).digest(VERIFIER_BYTES + state_size)


def _apply_mask(data: bytes, mask: bytes) -> bytes:
    return (int.from_bytes(data) ^ int.from_bytes(mask)).to_bytes(len(data))
