"""Writes that leave either the old file or the new one."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path


class ChangedMeanwhile(Exception):
    pass


def write_atomically(path: Path, data: bytes, *, replacing: bytes | None = None, durable: bool = True) -> None:
    """Keeps an existing file's owner, permissions and the links to it. With `replacing`, it must still hold that."""
    path = Path(os.path.realpath(path))
    old = path.stat() if path.exists() else None
    if old and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "the file is read-only")
    scratch = path.with_name(f".tensortrail-{os.urandom(8).hex()}.tmp")
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)) as file:
            if old:
                if hasattr(os, "chown"):
                    with suppress(PermissionError):
                        os.chown(scratch, -1, old.st_gid)
                        os.chown(scratch, old.st_uid, -1)
                shutil.copystat(path, scratch)
            file.write(data)
            file.flush()
            os.utime(scratch)
            if durable:
                os.fsync(file.fileno())
        if replacing is not None and path.read_bytes() != replacing:
            raise ChangedMeanwhile
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)
