"""Looking after an index between runs: rollback, take-downs and clearing away what is unused."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from indexer.records import State, follow_alias, ledger_key, read_ledger, read_state, save_ledger, save_state
from news_corpus.errors import NewstablesError
from plugin_bridge.engines.protocol import Engine
from plugin_bridge.generation import generation_key, read_generation, require_generation
from plugin_bridge.parts import Shelf, withdraw


def _kept(state: State) -> list[str]:
    return [name for name in (state.live, state.previous, state.building) if name]


def remove_unused(engine: Engine, state: State, shelf: Shelf | None) -> None:
    """Remove older generations, abandoned builds and unused bundles, and save the state."""
    save_state(engine, state)
    kept = _kept(state)
    for name in set(state.generations) - set(kept):
        engine.drop(name)
        engine.remove(ledger_key(name))
        engine.remove(generation_key(name))
    used = {part for name in kept for part in read_generation(engine, name).parts.values()}
    for part in set(state.parts) - used:
        if all((part.digest, part.url) != (other.digest, other.url) for other in used):
            withdraw(engine, part, shelf)
    state.generations, state.parts = kept, [part for part in state.parts if part in used]
    save_state(engine, state)


@contextmanager
def _changing_state(engine: Engine) -> Iterator[State]:
    require_generation(engine)
    with engine.lock():
        state = read_state(engine)
        yield state
        save_state(engine, state)


def roll_back(engine: Engine) -> str:
    """Point the alias at the previous generation, and hold it there. Returns that generation."""
    with _changing_state(engine) as state:
        previous = state.previous
        if previous is None:
            raise NewstablesError(f"{engine} has no previous generation")
        _delete(engine, previous, state.taken_down)
        state.held, state.building = True, None
        save_state(engine, state)
        engine.swap(state.live, previous)
        follow_alias(state, previous)
    return previous


def release(engine: Engine) -> None:
    with _changing_state(engine) as state:
        state.held = False


def take_down(engine: Engine, ids: Collection[str]) -> list[str]:
    """Remove tables from every generation, and keep them out of later runs. Returns the ids that were not there."""
    with _changing_state(engine) as state:
        present = engine.fetch(state.live or "", list(ids))
        state.taken_down |= set(ids)
        save_state(engine, state)
        for generation in _kept(state):
            _delete(engine, generation, ids)
    return [id_ for id_ in ids if id_ not in present]


def restore(engine: Engine, ids: Collection[str]) -> None:
    """Let the next run index tables that were taken down."""
    with _changing_state(engine) as state:
        if unknown := set(ids) - state.taken_down:
            raise NewstablesError(f"{min(unknown)!r} was not taken down")
        state.taken_down -= set(ids)
        for generation in _kept(state):
            ledger = read_ledger(engine, generation)
            for source in ledger.sources.values():
                source.files.clear()  # So that they are read again.
            save_ledger(engine, generation, ledger)


def remove_source(engine: Engine, source: str) -> int:
    """Remove a source's tables from the live generation. Returns how many there were."""
    with _changing_state(engine) as state:
        live = state.live or ""
        ledger = read_ledger(engine, live)
        if source not in ledger.sources:
            raise NewstablesError(f"{engine} has no source {source!r}; it has {', '.join(ledger.sources)}")
        engine.refresh(live)
        ids = [entry.id for entry in engine.entries(live) if entry.source == source]
        _delete(engine, live, ids)
        del ledger.sources[source]
        ledger.churn += len(ids)
        save_ledger(engine, live, ledger)
    return len(ids)


def _delete(engine: Engine, generation: str, ids: Collection[str]) -> None:
    engine.delete(generation, list(ids))
    engine.refresh(generation)
