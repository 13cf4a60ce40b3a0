"""Telling whether a path is on a network file system."""

import os
import re

_NETWORK_FILE_SYSTEMS = frozenset(
    "9p afpfs afs ceph cifs davfs fuse.glusterfs fuse.sshfs glusterfs lustre nfs nfs4 smb3 smbfs "
    "webdav".split()
)
_UNC_PATTERN = re.compile(r"\\\\(?![?.]\\(?!unc\\))")  # not \\?\c:\, which is local


def is_network_path(path: str) -> bool:
    import psutil

    real_path = os.path.normcase(os.path.join(os.path.realpath(path), ""))
    if _UNC_PATTERN.match(real_path):  # a mapped Windows drive resolves to such a path too
        return True
    mounts = [
        mount
        for mount in psutil.disk_partitions(all=True)
        if real_path.startswith(os.path.normcase(os.path.join(mount.mountpoint, "")))
    ]
    # Of two mounts at one point, the later one hides the earlier.
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return mount is not None and mount.fstype.lower() in _NETWORK_FILE_SYSTEMS
