"""The file system identity of a clone, which distinguishes it from its copies."""

import os
import struct
import sys
from hashlib import sha256
from typing import NamedTuple

# From statx(2).
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_BTIME_OFFSET = 80
_STATX_ATTRIBUTES_OFFSET = 8
_STATX_ATTRIBUTES_MASK_OFFSET = 56
_STATX_ATTR_MOUNT_ROOT = 0x2000
_STATX_BYTES = 256


class FileIdentity(NamedTuple):
    path: str  # the real path
    device: int
    inode: int
    birth_ns: int | None  # None where the file system records no birth time

    @property
    def file_id(self) -> str:
        """What a move preserves. A reboot can change the device, so a birth time replaces it."""
        if self.birth_ns is None:
            return f"{self.inode} on {self.device}"
        return f"{self.inode} at {self.birth_ns}"

    @property
    def location_id(self) -> str:
        """Identifies this file at this path. Consent is signed for it: it must not change."""
        return sha256(f"{self.file_id} ".encode() + os.fsencode(self.path)).hexdigest()[:24]

    @property
    def birth_ms(self) -> int | None:
        return None if self.birth_ns is None else self.birth_ns // 1_000_000


def read_identity(path: str) -> FileIdentity | None:
    """Return None if nothing is at `path`."""
    try:
        stat = os.stat(path)
    except FileNotFoundError, NotADirectoryError:
        return None
    return FileIdentity(os.path.realpath(path), stat.st_dev, stat.st_ino, read_birth_ns(path, stat))


def read_birth_ms(path: str) -> int:
    """Return when `path` was created, or 0 if that is unknown."""
    identity = read_identity(path)
    if identity is None or identity.birth_ms is None:
        return 0
    return identity.birth_ms


def read_birth_ns(path: str, stat: os.stat_result) -> int | None:
    if sys.platform == "linux":
        return _read_statx_birth_ns(path)
    if sys.platform == "win32":
        return stat.st_birthtime_ns or stat.st_ctime_ns
    seconds = getattr(stat, "st_birthtime", 0)
    return int(seconds * 10**6) * 1000 if seconds > 0 else None


def is_mount_root(path: str) -> bool:
    """Whether `path` is, or may be, a mount point. `os.path.ismount` misses bind mounts."""
    if sys.platform != "linux":
        return os.path.ismount(path)
    buffer = _read_statx(path)
    (attributes,) = struct.unpack_from("Q", buffer, _STATX_ATTRIBUTES_OFFSET)
    (known_attributes,) = struct.unpack_from("Q", buffer, _STATX_ATTRIBUTES_MASK_OFFSET)
    return bool((attributes | ~known_attributes) & _STATX_ATTR_MOUNT_ROOT)


def _read_statx_birth_ns(path: str) -> int | None:
    buffer = _read_statx(path)
    (result_mask,) = struct.unpack_from("I", buffer)
    seconds, nanoseconds = struct.unpack_from("qI", buffer, _STATX_BTIME_OFFSET)
    if result_mask & _STATX_BTIME and seconds > 0:
        return int(seconds * 10**9 + nanoseconds)
    return None


def _read_statx(path: str) -> bytes:
    """Return the `struct statx` of `path`, which is all zeros after a failure."""
    import ctypes

    buffer = ctypes.create_string_buffer(_STATX_BYTES)
    if statx := getattr(ctypes.CDLL(None), "statx", None):
        statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, buffer)
    return buffer.raw
