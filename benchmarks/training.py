"""Each step of training and export, with its defaults, from a cold start."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpus import ALIAS, whole_corpus
from benchmarks.figures import Figure
from benchmarks.measuring import command, location_of


def run(data: Path, scratch: Path) -> Iterator[Figure]:
    location = location_of("embedded", scratch)
    whole_corpus(data, location)
    index, judged = ["--engine", location, "--index", ALIAS], [data / "news/dev.jsonl", data / "news/dev.qrels"]
    with TemporaryDirectory(dir=scratch) as folder:
        steps = {
            "pairs judged": [*judged, *index],
            "train encoder": [Path(folder, "pairs judged")],
            "export": [Path(folder, "train encoder")],
            "train rerank": ["--judged", *judged, *index],
            "train salience": [data / "salience/dexter.jsonl", "--no-compare"],
        }
        for name, arguments in steps.items():
            done = command(*name.split(), *arguments, "--out", Path(folder, name))
            yield Figure(f"`{name}`", [done.seconds, done.megabytes], "s / MB")
