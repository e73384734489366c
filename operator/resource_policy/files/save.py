"""Replacing several files so that all change or none does."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from resource_policy.files.errors import InputError
from resource_policy.files.yaml.text_edits import Rewritten

_NOTHING = "nothing was changed, as"


def check_unchanged(contents: Mapping[str, bytes]) -> None:
    for file, data in contents.items():
        with _naming(file):
            if Path(file).read_bytes() != data:
                raise InputError(f"{_NOTHING} it was saved meanwhile; run this again", file)


def save(drafts: Sequence[Rewritten]) -> None:
    with ExitStack() as cleanup:
        staged = []
        for draft in drafts:
            with _naming(draft.file):
                _check_replaceable(draft.file)
                versions = (draft.encoded(draft.after), draft.data)
                staged.append([_beside(draft.file, data, cleanup) for data in versions])
        check_unchanged({draft.file: draft.data for draft in drafts})
        with ExitStack() as undo:
            for draft, (new, old) in zip(drafts, staged, strict=True):
                with _naming(draft.file):
                    target = new.replace(Path(draft.file).resolve())
                undo.callback(_restore, old, target)
            undo.pop_all()


def _check_replaceable(file: str) -> None:
    found = Path(file).stat()
    if not (found.st_mode & 0o222 and os.access(file, os.W_OK)):
        raise InputError(f"{_NOTHING} it is read-only; make it writable, or --exclude it", file)
    if found.st_nlink > 1:
        cause = "it has another hard link, which would keep the old text; edit it by hand"
        raise InputError(f"{_NOTHING} {cause}, or --exclude it", file)


def _beside(file: str, data: bytes, cleanup: ExitStack) -> Path:
    """A hidden file with that content, and with the owner, mode and attributes of `file`."""
    target = Path(file).resolve()
    handle, name = tempfile.mkstemp(dir=target.parent, prefix=".resource-policy-")
    cleanup.callback(Path(name).unlink, missing_ok=True)
    with os.fdopen(handle, "wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(handle)
    old, new = ((s.st_uid, s.st_gid) for s in (target.stat(), Path(name).stat()))
    if old != new:
        try:
            os.chown(name, *old)
        except PermissionError:
            raise InputError(
                f"{_NOTHING} it would get another owner; run as its owner", file
            ) from None
    shutil.copystat(target, name)
    os.utime(name)
    return Path(name)


def _restore(old: Path, target: Path) -> None:
    try:
        old.replace(target)
    except OSError as error:
        cause = f"it was changed, and can't be put back although another failed: {error.strerror}"
        raise InputError(cause, str(target)) from None


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{_NOTHING} it can't be replaced: {error.strerror}", file) from None
