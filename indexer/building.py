"""Starting a generation: choosing and learning its bundle, publishing that, and creating the index."""

import secrets
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from encoder_export.model_folder import read_manifest
from indexer.given_parts import FROM_TABLES, Given, with_defaults
from indexer.options import IndexOptions
from indexer.records import State, save_state
from news_corpus.table import Table
from plugin_bridge.engines.protocol import Engine, Shape
from plugin_bridge.generation import FORMAT, Generation, Part, generation_key
from plugin_bridge.parts import Shelf, local_folder, pack, publish
from plugin_bridge.term_statistics import write_term_statistics


def difference(generation: Generation, given: dict[str, Given], options: IndexOptions) -> str:
    """Why the generation is not the one that is asked for; empty if it is."""
    if generation.format < FORMAT:
        return "the mapping changed"
    for name, part in given.items():
        if name not in generation.parts or generation.parts[name].identity != part.identity:
            return f"the {name} changed"
    if _shape(generation.shape, options) != generation.shape:
        return "the shards or replicas changed"
    return ""


def _shape(earlier: Shape, options: IndexOptions) -> Shape:
    replicas = earlier.replicas if options.replicas is None else options.replicas
    return Shape(earlier.dimensions, options.shards or earlier.shards, replicas)


class Publisher(NamedTuple):
    engine: Engine
    state: State
    shelf: Shelf | None

    def publish(self, folder: Path, identity: str, description: str) -> Part:
        with tempfile.TemporaryFile() as archive:
            part = pack(self.engine, folder, identity, description, archive, self.shelf)
            if part not in self.state.parts:
                self.state.parts.append(part)
                save_state(self.engine, self.state)
            publish(self.engine, part, archive, self.shelf)
        return part

    def learn(self, write: Callable[[Path], object]) -> Part:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder))
            return self.publish(Path(folder), FROM_TABLES, "learned from the tables")


def _write_knowledge(tables: Iterator[Table], folder: Path) -> None:
    from entity_salience.dumps.tables import add_table
    from entity_salience.knowledge_builder import KnowledgeBuilder

    builder = KnowledgeBuilder()
    for table in tables:
        add_table(table, builder)
    builder.write(folder)


def start_generation(
    engine: Engine,
    state: State,
    live: Generation | None,
    given: dict[str, Given],
    tables: Callable[[], Iterator[Table]],
    options: IndexOptions,
) -> Generation:
    """Models that are not given stay as the live generation has them; what comes from the tables is learned anew."""
    publisher = Publisher(engine, state, options.shelf)
    parts = dict(live.parts) if live else {}
    for name, (identity, description, folder) in with_defaults(given, parts).items():
        if identity == FROM_TABLES:
            parts.pop(name, None)
        elif name not in parts or parts[name].identity != identity:
            parts[name] = publisher.publish(folder(), identity, description)
    if "knowledge" not in parts or parts["knowledge"].identity == FROM_TABLES:
        parts["knowledge"] = publisher.learn(lambda folder: _write_knowledge(tables(), folder))
    parts["terms"] = publisher.learn(lambda folder: write_term_statistics(tables(), folder))

    dimensions = read_manifest(local_folder(engine, parts["encoder"])).dimensions
    shape = _shape(msgspec.structs.replace(live.shape, dimensions=dimensions) if live else Shape(dimensions), options)
    name = f"{engine.alias}.{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    generation = Generation(name=name, shape=shape, parts=parts)
    state.generations.append(name)
    save_state(engine, state)
    engine.put(generation_key(name), msgspec.json.encode(generation))
    engine.create(name, shape)
    state.building = name
    save_state(engine, state)
    return generation
