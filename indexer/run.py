"""One index run: survey the sources, then update the live generation or build a new one."""

import logging
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from tqdm import tqdm

from indexer.building import difference, start_generation
from indexer.given_parts import given_parts
from indexer.options import IndexOptions, Report
from indexer.records import Ledger, RunNote, SourceNote, follow_alias, read_ledger, read_state, save_ledger, save_state
from indexer.sources import Source, find_sources
from indexer.spool import Spool
from indexer.survey import Survey
from indexer.upkeep import remove_unused
from indexer.workers import LocalWorkers, Workers
from indexer.writing import Origin, documents_of, write_documents
from news_corpus.errors import InputError, NewstablesError
from news_corpus.extras import require_extra
from news_corpus.reading import Item, ReadOptions
from news_corpus.table_reader import TableFile
from plugin_bridge.document import Document, Entry
from plugin_bridge.engines.protocol import Engine, IndexBusyError, Rejection
from plugin_bridge.generation import Generation, current_generation, read_generation
from plugin_bridge.parts import open_bundle

log = logging.getLogger("newstables")

CHURN_FOR_NEW_GENERATION = 0.1
CHURN_REASON = "a tenth of the tables changed"


class NothingReadError(NewstablesError):
    """No source gave a table. `errors` says why."""

    def __init__(self, errors: list[InputError]) -> None:
        super().__init__(f"{errors[0]}{f' (and {len(errors) - 1} more faults)' if errors[1:] else ''}")
        self.errors = errors


def index_sources(engine: Engine, paths: Sequence[str | Path], options: IndexOptions) -> Report:
    started = time.monotonic()
    if options.dry_run:
        report = Run(engine, options, lambda: None).bring_in_step(paths)
    else:
        current_generation(engine)  # Refuses someone else's index before anything is made beside it.
        with engine.lock() as check_lock:
            report = Run(engine, options, check_lock).run_and_note(paths)
    report.seconds = round(time.monotonic() - started, 2)
    return report


def _workers(options: IndexOptions) -> Workers:
    if options.ray is None:
        return LocalWorkers(options.threads)
    require_extra("ray", "ray")
    from indexer.ray_workers import RayWorkers

    return RayWorkers(options.ray)


class Run:
    def __init__(self, engine: Engine, options: IndexOptions, check_lock: Callable[[], None]) -> None:
        self.engine, self.options, self.check_lock = engine, options, check_lock
        self.state = read_state(engine)
        self.live = current_generation(engine)
        self.ledger = read_ledger(engine, self.live.name) if self.live else Ledger()
        self.indexed = cache(lambda: self._entries(self.live))
        self.given = given_parts(options)
        self.workers = _workers(options)
        self.report = Report()

    def run_and_note(self, paths: Sequence[str | Path]) -> Report:
        try:
            report = self.bring_in_step(paths)
        except IndexBusyError:
            raise
        except NewstablesError as error:
            self.state.last_run = RunNote(datetime.now(UTC), f"failed: {error}")
            with suppress(NewstablesError, OSError):
                self.check_lock()
                save_state(self.engine, self.state)
            raise
        self.state.last_finished = datetime.now(UTC)
        self.state.last_run = RunNote(self.state.last_finished, report.summary())
        self.check_lock()
        remove_unused(self.engine, self.state, self.options.shelf)
        return report

    def bring_in_step(self, paths: Sequence[str | Path]) -> Report:
        sources, self.report.errors = find_sources(paths, self.ledger, self.indexed, self.options.reading)
        reason = self._asked_for_generation()
        if sources and not reason and self._nothing_changed(sources):
            return self.report
        with tempfile.TemporaryFile() as spool_file:
            survey = self._survey(sources, Spool(spool_file))
            churn = self.ledger.churn + survey.churn()
            if not reason and not self.state.held and churn >= CHURN_FOR_NEW_GENERATION * self.ledger.built_from:
                reason = CHURN_REASON if survey.churn() else ""
            self.report.new_generation = reason
            self._count(survey, rewrite_all=reason not in ("", CHURN_REASON) and not self.state.building)
            if self.options.dry_run:
                return self.report
            if self.live and not reason:
                self._update(self.live, survey, churn)
            else:
                self._build(survey)
        return self.report

    def _entries(self, generation: Generation | None) -> dict[str, Entry]:
        if generation is None:
            return {}
        if not self.options.dry_run:
            self.engine.refresh(generation.name)  # A killed run may have left writes unseen.
        return {entry.id: entry for entry in self.engine.entries(generation.name)}

    def _asked_for_generation(self) -> str:
        """Why this run must build a generation whatever the sources hold. Gives up a build that is not wanted."""
        if self.state.building:
            if not difference(read_generation(self.engine, self.state.building), self.given, self.options):
                return "an unfinished one is resumed"
            self.state.building = None
        if self.live is None:
            return "the index is new"
        reason = difference(self.live, self.given, self.options) or ("--rebuild" if self.options.rebuild else "")
        if reason and self.state.held:
            log.warning("No new generation (%s): the index was rolled back. `newstables release` allows one", reason)
            return ""
        return reason

    def _nothing_changed(self, sources: list[Source]) -> bool:
        """Tells from the files' digests alone, and if so fills in the report."""
        notes = [self.ledger.sources.get(source.name, SourceNote("")) for source in sources]
        for source, note in zip(sources, notes, strict=True):
            digests = {file.name: digest for file, digest in source.files.items()}
            if note.path != str(source.path) or digests != {name: file.digest for name, file in note.files.items()}:
                return False
        if self.engine.count(self.state.live or "") != sum(note.tables for note in self.ledger.sources.values()):
            return False
        files = [file for note in notes for file in note.files.values()]
        self.report.unchanged = sum(file.tables for file in files)
        self.report.skipped = dict(sum((Counter(file.skipped) for file in files if file.skipped), Counter[str]()))
        return True

    def _survey(self, sources: list[Source], spool: Spool) -> Survey:
        survey = Survey(self.indexed(), self.ledger, self.state.taken_down, spool)
        with tqdm(desc="Reading", unit=" tables", leave=False, disable=not self.options.progress) as bar:

            def counted(items: Iterable[Item]) -> Iterator[Item]:
                for item in items:
                    bar.update()
                    yield item

            def read_files(files: list[TableFile], options: ReadOptions) -> Iterator[Iterator[Item]]:
                return map(counted, self.workers.read(files, options))

            survey.read(sources, self.options.reading, read_files)
        self.report.errors += survey.errors
        if not survey.found and self.report.errors:
            raise NothingReadError(self.report.errors)
        survey.check_deletions(self.options.max_delete)
        return survey

    def _count(self, survey: Survey, rewrite_all: bool) -> None:
        self.report.written = sum(
            rewrite_all or entry != survey.indexed.get(id_) for id_, entry in survey.found.items()
        )
        self.report.unchanged = len(survey.found) - self.report.written
        self.report.deleted = len(survey.deleted)
        self.report.skipped = dict(survey.skipped)

    def _update(self, live: Generation, survey: Survey, churn: int) -> None:
        # Until the writes are done, no digest may vouch for a file: the run could be killed.
        unvouched = {name: SourceNote(note.path) for name, note in survey.notes.items()}
        save_ledger(
            self.engine,
            live.name,
            Ledger(sources=self.ledger.sources | unvouched, built_from=self.ledger.built_from, churn=churn),
        )
        held = self._fill(live, survey.indexed, survey)
        self._save_ledger(live, survey, held, self.ledger.built_from, churn)

    def _build(self, survey: Survey) -> None:
        wanted = survey.wanted()
        if self.state.building:
            target = read_generation(self.engine, self.state.building)
            self.engine.create(target.name, target.shape)
        else:
            self._origin(survey).spool_all(wanted)
            tables = lambda: survey.spool.tables(sorted(wanted))  # noqa: E731
            target = start_generation(self.engine, self.state, self.live, self.given, tables, self.options)
        held = self._fill(target, self._entries(target), survey)
        if lost := [id_ for id_ in wanted if id_ in survey.indexed and id_ not in held]:
            raise NewstablesError(f"the new generation would lack the table {lost[0]!r}: {self.report.errors[-1]}")
        self.engine.compact(target.name, target.shape)
        if (count := self.engine.count(target.name)) != len(held):
            raise NewstablesError(f"the new generation holds {count:,} tables, not {len(held):,}: run again")
        self._save_ledger(target, survey, held, len(held), 0)
        self.check_lock()
        self.engine.swap(self.state.live, target.name)
        follow_alias(self.state, target.name)

    def _origin(self, survey: Survey) -> Origin:
        return Origin(survey.spool, self.engine, self.state.live or "", survey.indexed)

    def _fill(self, target: Generation, present: Mapping[str, Entry], survey: Survey) -> dict[str, Entry]:
        """Make the generation hold what is wanted. Returns what it then holds."""

        def write(documents: list[Document]) -> list[Rejection]:
            self.check_lock()
            return self.engine.write(target.name, documents)

        held = survey.wanted()
        surplus = [id_ for id_ in present if id_ not in held]
        if missing := [entry for id_, entry in held.items() if entry != present.get(id_)]:
            same_encoder = self.live is not None and self.live.parts["encoder"] == target.parts["encoder"]
            jobs = self._origin(survey).jobs(missing, same_encoder)
            documents = documents_of(jobs, open_bundle(self.engine, target), self.workers)
            self.report.encoded, rejections = write_documents(documents, write, len(missing), self.options)
            for id_, cause in rejections:
                self._note_rejection(held.pop(id_), cause, survey)
            held |= {id_: present[id_] for id_, _ in rejections if id_ in present}
        self.check_lock()
        self.engine.delete(target.name, surplus)
        self.engine.refresh(target.name)
        return held

    def _note_rejection(self, entry: Entry, cause: str, survey: Survey) -> None:
        self.report.errors.append(InputError(f"{entry.file}, table {entry.id!r}", f"refused by the engine: {cause}"))
        self.report.written = max(0, self.report.written - 1)
        if note := survey.notes.get(entry.source):
            note.files.pop(entry.file, None)

    def _save_ledger(
        self, generation: Generation, survey: Survey, held: dict[str, Entry], built_from: int, churn: int
    ) -> None:
        sizes = Counter(entry.source for entry in held.values())
        notes = (self.ledger.sources | survey.notes).items()
        sources = {name: SourceNote(note.path, sizes[name], note.files) for name, note in notes if sizes[name]}
        save_ledger(self.engine, generation.name, Ledger(sources=sources, built_from=built_from, churn=churn))
