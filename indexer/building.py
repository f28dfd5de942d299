"""Starting a generation: choosing and learning its bundle, publishing that, and creating the index."""

import secrets
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from encoder_export.model_folder import read_manifest
from indexer.options import DEFAULT_MODEL, IndexOptions
from indexer.records import State, save_state
from news_corpus.table import Table
from plugin_bridge.engines.protocol import Engine, Shape
from plugin_bridge.generation import FORMAT, Generation, Part, generation_key
from plugin_bridge.parts import Shelf, local_folder, pack, publish
from plugin_bridge.term_statistics import write_term_statistics


class Given(NamedTuple):
    """A part of the bundle that the caller names. Its folder is only made if it is needed."""

    identity: str
    description: str
    folder: Callable[[], Path]


def given_encoder(model: str | Path) -> Given:
    from encoder_export.default_model import DEFAULT_RECIPE, default_model

    is_default = model == DEFAULT_MODEL
    recipe = DEFAULT_RECIPE if is_default else read_manifest(Path(model)).recipe
    return Given(recipe.digest, recipe.description, default_model if is_default else lambda: Path(model))


def given_parts(options: IndexOptions) -> dict[str, Given]:
    return {"encoder": given_encoder(options.model)} if options.model else {}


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

    def learn(self, write: Callable[[Path], object], description: str) -> Part:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder))
            return self.publish(Path(folder), "", description)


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
    if "encoder" not in parts.keys() | given.keys():
        given = given | {"encoder": given_encoder(DEFAULT_MODEL)}
    for name, (identity, description, folder) in given.items():
        if name not in parts or parts[name].identity != identity:
            parts[name] = publisher.publish(folder(), identity, description)
    parts["terms"] = publisher.learn(lambda folder: write_term_statistics(tables(), folder), "from the tables")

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
