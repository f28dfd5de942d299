"""What an index holds and when it was last brought in step, as a read-only key can see it."""

from datetime import datetime

import msgspec

from indexer.records import RunNote, read_ledger, read_state
from plugin_bridge.engines.protocol import Engine
from plugin_bridge.generation import require_generation


class SourceStatus(msgspec.Struct, frozen=True):
    name: str
    path: str
    tables: int


class Status(msgspec.Struct, frozen=True, kw_only=True):
    index: str
    tables: int
    generation: str
    previous: str | None
    building: str | None
    held: bool
    models: dict[str, str]
    sources: list[SourceStatus]
    taken_down: list[str]
    last_run: RunNote | None
    last_finished: datetime | None


def read_status(engine: Engine) -> Status:
    generation, state = require_generation(engine), read_state(engine)
    sources = read_ledger(engine, generation.name).sources
    return Status(
        index=engine.alias,
        tables=engine.count(generation.name),
        generation=generation.name,
        previous=state.previous,
        building=state.building,
        held=state.held,
        models={name: part.description for name, part in generation.parts.items()},
        sources=[SourceStatus(name, note.path, note.tables) for name, note in sources.items()],
        taken_down=sorted(state.taken_down),
        last_run=state.last_run,
        last_finished=state.last_finished,
    )
