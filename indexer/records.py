"""What the indexer remembers between runs, kept in the engine."""

from datetime import datetime

import msgspec
import zstandard

from news_corpus.stamps import decode_stamped
from plugin_bridge.engines.protocol import Engine
from plugin_bridge.generation import Part

FORMAT = 1


class FileNote(msgspec.Struct, frozen=True, array_like=True):
    """A file that was read without a fault. While its digest stays the same, it need not be read again."""

    digest: str
    tables: int
    skipped: dict[str, int]


class SourceNote(msgspec.Struct):
    path: str
    tables: int = 0
    files: dict[str, FileNote] = {}


class Ledger(msgspec.Struct, kw_only=True):
    """One generation's sources. `churn` counts the tables changed since it was built from `built_from` of them."""

    format: int = FORMAT
    sources: dict[str, SourceNote] = {}
    built_from: int = 0
    churn: int = 0


class RunNote(msgspec.Struct, frozen=True):
    ended: datetime
    outcome: str


class State(msgspec.Struct, kw_only=True):
    """`generations` and `parts` are noted before they are made, so what a killed run leaves is found and removed."""

    format: int = FORMAT
    live: str | None = None
    previous: str | None = None
    building: str | None = None
    held: bool = False
    generations: list[str] = []
    parts: list[Part] = []
    taken_down: set[str] = set()
    last_run: RunNote | None = None
    last_finished: datetime | None = None


def ledger_key(generation: str) -> str:
    return f"ledger.{generation}"


def read_ledger(engine: Engine, generation: str) -> Ledger:
    record = engine.get(ledger_key(generation))
    return decode_stamped(zstandard.decompress(record), Ledger, FORMAT, str(engine)) if record else Ledger()


def save_ledger(engine: Engine, generation: str, ledger: Ledger) -> None:
    engine.put(ledger_key(generation), zstandard.compress(msgspec.json.encode(ledger)))


def read_state(engine: Engine) -> State:
    record = engine.get("state")
    state = decode_stamped(record, State, FORMAT, str(engine)) if record else State()
    follow_alias(state, engine.current())
    return state


def follow_alias(state: State, live: str | None) -> None:
    """The alias is the truth: a run may have been killed between moving it and saving the state."""
    if live != state.live:
        state.previous, state.live, state.building = state.live, live, None


def save_state(engine: Engine, state: State) -> None:
    engine.put("state", msgspec.json.encode(state))
