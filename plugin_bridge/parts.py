"""Publishing the folders of a bundle, and getting them on any host."""

import contextlib
import hashlib
import shutil
import tempfile
import time
import zipfile
from io import BufferedReader
from pathlib import Path
from typing import IO, NamedTuple, cast

from news_corpus.errors import NewstablesError
from news_corpus.folders import cache_folder, folder_in_making
from plugin_bridge.bundle import Bundle
from plugin_bridge.engines.protocol import Engine
from plugin_bridge.generation import Generation, Part

CHUNK_BYTES = 4 * 2**20  # In Base64 it stays under the 10 MiB that small hosted clusters accept.
CACHE_DAYS = 30
DOWNLOAD_SECONDS = 60


class Shelf(NamedTuple):
    """A folder that holds bundles in place of the engine, and the URL under which readers find it."""

    folder: Path
    url: str = ""

    def file_of(self, part: Part) -> Path:
        return self.folder / Path(part.url).name


def chunk_keys(part: Part) -> list[str]:
    return [f"part.{part.digest}.{number}" for number in range(part.chunks)]


def _digest(archive: IO[bytes]) -> str:
    archive.seek(0)
    digest = hashlib.file_digest(cast(BufferedReader, archive), "sha256").hexdigest()
    archive.seek(0)
    return digest


def _cached(digest: str) -> Path:
    if not digest.isalnum():
        raise NewstablesError(f"the index names a damaged bundle: {digest!r}")
    return cache_folder() / "bundles" / digest


def _unpack(archive: IO[bytes], target: Path) -> None:
    with folder_in_making(target) as folder, zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
    for other in target.parent.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - other.stat().st_mtime > CACHE_DAYS * 86400:
                shutil.rmtree(other)


def pack(
    engine: Engine, folder: Path, identity: str, description: str, archive: IO[bytes], shelf: Shelf | None
) -> Part:
    """Zip a folder into `archive`, keep a copy in this host's cache, and describe where it will be published."""
    with zipfile.ZipFile(archive, "w") as opened:
        for path in sorted(filter(Path.is_file, folder.iterdir())):
            # No time stamps, so that equal folders have equal digests.
            with path.open("rb") as file, opened.open(zipfile.ZipInfo(path.name), "w", force_zip64=True) as member:
                shutil.copyfileobj(file, member)
    size, digest = archive.tell(), _digest(archive)
    if not _cached(digest).is_dir():
        _unpack(archive, _cached(digest))
    if shelf:
        base = shelf.url.rstrip("/") or shelf.folder.resolve().as_uri()
        return Part(identity, description, digest, url=f"{base}/{engine.alias}.{digest}.zip")
    return Part(identity, description, digest, chunks=-(-size // CHUNK_BYTES))


def publish(engine: Engine, part: Part, archive: IO[bytes], shelf: Shelf | None) -> None:
    archive.seek(0)
    if shelf:
        shelf.folder.mkdir(parents=True, exist_ok=True)
        draft = shelf.file_of(part).with_suffix(".draft")
        with draft.open("wb") as file:
            shutil.copyfileobj(archive, file)
        draft.replace(shelf.file_of(part))
    for key in chunk_keys(part):
        engine.put(key, archive.read(CHUNK_BYTES))


def withdraw(engine: Engine, part: Part, shelf: Shelf | None) -> None:
    if shelf and part.url:
        shelf.file_of(part).unlink(missing_ok=True)
    for key in chunk_keys(part):
        engine.remove(key)


def local_folder(engine: Engine, part: Part) -> Path:
    """The part's folder in this host's cache, downloaded first if need be."""
    target = _cached(part.digest)
    if target.is_dir():
        with contextlib.suppress(OSError):  # The cache may be read-only.
            target.touch()
        return target
    with tempfile.TemporaryFile() as archive:
        if part.url:
            _download(part.url, archive)
        for key in chunk_keys(part):
            archive.write(engine.get(key) or b"")
        if _digest(archive) != part.digest:
            raise NewstablesError(f"the bundle of {engine} is incomplete or damaged: {part.description}")
        _unpack(archive, target)
    return target


def _download(url: str, archive: IO[bytes]) -> None:
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=DOWNLOAD_SECONDS) as response:
            shutil.copyfileobj(response, archive)
    except OSError as error:
        raise NewstablesError(f"cannot get the index's bundle from {url}: {error}") from None


def open_bundle(engine: Engine, generation: Generation, encoder_threads: int = 1) -> Bundle:
    return Bundle(lambda name: local_folder(engine, generation.parts[name]), encoder_threads)
