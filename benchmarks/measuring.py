"""What the sections share: samples, timers, and servers that stay up for the whole run."""

import atexit
import gzip
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from tests.servers.launch import running

CORPUS = "wikipedia-tables.jsonl.gz"
PEER_TABLES = 6000

_servers = ExitStack()
atexit.register(_servers.close)


@cache
def server(name: str) -> str:
    return os.environ.get(f"NEWSTABLES_TEST_{name.upper()}") or _servers.enter_context(running(name))


def corpus_lines(data: Path) -> list[bytes]:
    return gzip.decompress((data / CORPUS).read_bytes()).splitlines(keepends=True)


def sample_file(data: Path, scratch: Path, count: int = PEER_TABLES) -> Path:
    path = scratch / f"sample-{count}.jsonl"
    path.write_bytes(b"".join(random.Random(0).sample(corpus_lines(data), count)))
    return path


def records(path: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, path.read_bytes().splitlines()))


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class Finished(NamedTuple):
    output: str
    seconds: float
    megabytes: float
    cpu_seconds: float


def command(*arguments: object, module: str = "newstables") -> Finished:
    """Run a command from a cold start. GNU time gives its own peak memory, which a fork of this process would not."""
    started = time.perf_counter()
    words = ["/usr/bin/time", "--format", "%M %U %S", sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    kilobytes, user, system = map(float, done.stderr.split()[-3:])
    return Finished(done.stdout, time.perf_counter() - started, kilobytes / 1024, user + system)
