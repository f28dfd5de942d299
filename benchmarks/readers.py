"""The HTML readers: how right they are, and their speed beside pandas."""

import csv
import json
import re
import tarfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import zip_longest
from pathlib import Path

from newstables import Article, ReadOptions, Table, read_articles, read_tables

IGNORED = re.compile(r"\s+|\[[^\]]{1,20}\]")


def _unpacked(archive: Path, scratch: Path) -> Path:
    with tarfile.open(archive) as opened:
        opened.extractall(scratch / archive.name, filter="data")
    return scratch / archive.name


def _columns(rows: list[list[str]]) -> list[Counter[str]]:
    columns = zip_longest(*rows, fillvalue="")
    return [Counter(filter(None, (IGNORED.sub("", cell) for cell in column))) for column in columns]


def cells_found(expected: Path, tables: list[Table]) -> tuple[int, int]:
    """How many body cells are in the best-matching column of the page's best-matching table, and of how many."""
    with expected.open(newline="") as file:
        wanted = _columns(list(csv.reader(file, escapechar="\\", doublequote=False))[1:])
    candidates = (_columns(table.text_rows()) for table in tables)
    found = (sum(max((column & ours).total() for ours in columns) for column in wanted) for columns in candidates)
    return max(found, default=0), sum(column.total() for column in wanted)


def wikipedia_tables(data: Path, scratch: Path) -> Iterator[str]:
    import pandas

    folder = _unpacked(data / "pages/wikipedia-2014.tar.xz", scratch)
    pages = sorted((folder / "html").iterdir())
    started = time.perf_counter()
    tables = {
        page.stem: [table for table in read_tables(page, ReadOptions(min_rows=0)) if isinstance(table, Table)]
        for page in pages
    }
    ours = time.perf_counter() - started
    started = time.perf_counter()
    for page in pages:
        with suppress(ValueError, IndexError):  # pandas gives up on a few malformed pages.
            pandas.read_html(StringIO(page.read_text()))
    theirs = time.perf_counter() - started
    counts = [cells_found(path, tables[path.name.rsplit(".", 2)[0]]) for path in (folder / "expected").iterdir()]
    yield f"body cells found: {sum(found for found, _ in counts) / sum(total for _, total in counts):.2%}"
    yield f"pages a second: {len(pages) / ours:.0f}, pandas.read_html {len(pages) / theirs:.0f} ({theirs / ours:.1f}x)"


def news_pages(data: Path, scratch: Path) -> Iterator[str]:
    folder = _unpacked(data / "pages/news.tar.xz", scratch)
    scores = []
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        (article,) = read_articles(folder / "html" / f"{name}.html")
        text = article.text if isinstance(article, Article) else ""
        ours, true = (Counter(re.findall(r"\w+", words)) for words in (text, expected["articleBody"]))
        scores.append(2 * (ours & true).total() / (ours.total() + true.total()))
    yield f"article text, mean word F1: {sum(scores) / len(scores):.3f}"


def run(data: Path, scratch: Path) -> Iterator[str]:
    yield from wikipedia_tables(data, scratch)
    yield from news_pages(data, scratch)
