"""python -m benchmarks DATA [SECTION...]: docs/benchmarks.md describes the data and the sections."""

import platform
import re
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from news_corpus.streams import usable_cores

SECTIONS = ("readers", "entities", "encoding", "indexing", "corpus", "growth", "service", "paper")


def cpu() -> str:
    with suppress(OSError, TypeError):
        about = Path("/proc/cpuinfo").read_text()
        name, family = (re.findall(rf"{field}\s*: (.*)", about)[0] for field in ("model name", "cpu family"))
        return f"{name} (family {family}), {'with' if 'vnni' in about else 'without'} VNNI"
    return platform.processor()


if not sys.argv[1:] or not set(sys.argv[2:]) <= set(SECTIONS):
    sys.exit(f"usage: python -m benchmarks DATA [{' | '.join(SECTIONS)}]...")
print(f"{cpu()}, {usable_cores()} cores")
with tempfile.TemporaryDirectory() as scratch:
    for section in sys.argv[2:] or SECTIONS:
        print(f"\n## {section}", flush=True)
        for line in import_module(f"benchmarks.{section}").run(Path(sys.argv[1]), Path(scratch)):
            print(line, flush=True)
