"""The cache folder, and writing so that nobody sees half a result."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from news_corpus.errors import NewstablesError


def cache_folder() -> Path:
    return Path(os.environ.get("NEWSTABLES_CACHE") or user_cache_path("newstables"))


def _draft_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".draft-{uuid.uuid4().hex}")


@contextmanager
def folder_in_making(target: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes `target` on success, unless another process got there first."""
    draft = _draft_beside(target)
    draft.mkdir()
    try:
        yield draft
        try:
            draft.rename(target)
        except OSError:
            if not target.is_dir():
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def require_unused(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise NewstablesError(f"{target} already exists: name a new folder, or remove it first")


def replace_file(path: Path, data: bytes) -> None:
    draft = _draft_beside(path)
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
