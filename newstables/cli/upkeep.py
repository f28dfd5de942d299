"""The commands that look after an index."""

import re
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from news_corpus.errors import NewstablesError
from newstables.cli.shared import complain, json_option, option, print_json, printable, with_index

if TYPE_CHECKING:
    from indexer.status import Status
    from newstables import TableIndex

UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def duration(text: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd])", text.strip().lower())
    if not match:
        raise ValueError("write a number and one of s, m, h or d, as in 26h")
    return timedelta(**{UNITS[match[2]]: float(match[1])})


@click.command()
@with_index
@option("--max-age", type=duration, help="Fail if no run has finished within this time, such as 26h.")
@json_option
def status(index: "TableIndex", max_age: timedelta | None, as_json: bool) -> None:
    """Show an index's counts, models, sources and last run."""
    found = index.status()
    if as_json:
        print_json(found)
    else:
        click.echo("\n".join(f"{name:<12}{printable(value)}" for name, value in _status_lines(found) if value))
    if max_age is not None and (not found.last_finished or datetime.now(UTC) - found.last_finished > max_age):
        raise NewstablesError(f"no run has finished on {index.engine} within the last {max_age}")


def _status_lines(found: "Status") -> list[tuple[str, object]]:
    run = found.last_run
    return [
        ("index", found.index),
        ("tables", f"{found.tables:,}"),
        ("generation", found.generation),
        ("previous", found.previous),
        ("building", found.building),
        ("held", found.held and "rolled back: no new generation until `newstables release`"),
        *found.models.items(),
        *(("source", f"{source.name}: {source.tables:,} tables, from {source.path}") for source in found.sources),
        ("taken down", ", ".join(found.taken_down)),
        ("last run", run and f"{run.ended:%Y-%m-%d %H:%M} UTC, {run.outcome}"),
    ]


@click.command()
@with_index
def rollback(index: "TableIndex") -> None:
    """Go back to the previous generation, and stay there until `release`."""
    click.echo(f"Now on {index.rollback()}. Runs start no new generation until `newstables release`.")


@click.command()
@with_index
def release(index: "TableIndex") -> None:
    """After a rollback, let runs start new generations again."""
    index.release()


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@with_index
@click.option("--undo", is_flag=True, help="Let the next run index them again.")
def takedown(index: "TableIndex", ids: tuple[str, ...], undo: bool) -> None:
    """Remove tables, and keep them out of every later run."""
    if undo:
        index.restore(*ids)
        return
    for missing in index.take_down(*ids):
        complain(f"{missing!r} is not in the index, and will be kept out")


@click.command()
@with_index
@click.option("--source", required=True, help="The source, as `status` names it.")
def remove(index: "TableIndex", source: str) -> None:
    """Remove all tables of a source that is no longer wanted."""
    click.echo(f"{index.remove_source(source):,} tables removed")


COMMANDS = [status, rollback, release, takedown, remove]
