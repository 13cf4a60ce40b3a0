"""Decompression of zstd files."""

from collections.abc import Buffer
from compression.zstd import ZstdError, ZstdFile
from io import RawIOBase
from typing import override

from gitmeter.clients.protocol import SourceError


class ZstdStream(RawIOBase):
    """The content of a zstd file, up to any truncation. Corrupt data raises SourceError."""

    _file: ZstdFile | None = None  # the finalizer calls `close` even if opening failed

    def __init__(self, path: str) -> None:
        self._file = ZstdFile(path)

    @override
    def readable(self) -> bool:
        return True

    @override
    def readinto(self, buffer: Buffer) -> int:
        assert self._file is not None
        try:
            # `readinto` would discard the data that it had read before reaching a truncation.
            return self._file.readinto1(buffer)
        except EOFError:
            return 0
        except ZstdError:
            raise SourceError("invalid zstd data") from None

    @override
    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        super().close()
