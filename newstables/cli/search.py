"""The `search` command."""

from typing import TYPE_CHECKING, Any

import click

from newstables.cli.shared import Faults, json_option, option, options, print_json, with_index
from plugin_bridge.options import DEFAULT_METHOD, METHODS, MOST_HITS, Filters, SearchOptions

if TYPE_CHECKING:
    from newstables import TableIndex

GOOD_ENOUGH = 0.15

filter_options = options(
    option("--source", "sources", multiple=True, help="Only tables of this source, as `status` names it."),
    option("--page", "pages", multiple=True, help="Only tables of the page with this URL or title."),
    option("--site", "sites", multiple=True, help="Only tables from this host."),
    option("--tag", "tags", multiple=True, help="Only tables with this tag."),
)


@click.command()
@click.argument("articles")
@with_index
@option("-k", type=click.IntRange(1, MOST_HITS), default=SearchOptions.k, help="How many tables for each article.")
@option("--method", type=click.Choice(METHODS, case_sensitive=False), default=DEFAULT_METHOD)
@option(
    "--min-relevance",
    type=click.FloatRange(0, 1),
    help=f"Leave out weaker tables. The readable list of `rerank` has {GOOD_ENOUGH} by default.",
)
@filter_options
@json_option
@option("--trec", is_flag=True, help="Print a TREC run.")
def search(
    index: "TableIndex",
    articles: str,
    k: int,
    method: Any,
    min_relevance: float | None,
    as_json: bool,
    trec: bool,
    **filters: Any,
) -> None:
    """Find the tables for each article of a file, or of standard input for -.

    \b
    newstables search story.txt
    echo "Tallest building opens in Dubai" | newstables search - --json
    """
    from news_corpus.streams import threaded_map, usable_cores
    from newstables import read_articles
    from newstables.cli.display import readable_hits, trec_lines

    if as_json and trec:
        raise click.UsageError("choose one of --json and --trec")
    if min_relevance is None and method == "rerank" and not (as_json or trec):
        min_relevance = GOOD_ENOUGH
    chosen = SearchOptions(k=k, method=method, filters=Filters(**filters), min_relevance=min_relevance or 0)
    index.searcher.current()  # A missing index is said before any article is waited for.
    find: Any = index.searcher.rank if trec else index.searcher.search
    faults = Faults()
    read = faults.sift(read_articles(articles))
    for article, hits in threaded_map(lambda article: (article, find(article, chosen)), read, usable_cores() + 1):
        if trec:
            click.echo(trec_lines(article, hits, method), nl=False)
        elif as_json:
            print_json({"id": article.id, "hits": [hit.to_json() for hit in hits]})
        else:
            click.echo(readable_hits(article, hits))
    faults.exit()


COMMANDS = [search]
