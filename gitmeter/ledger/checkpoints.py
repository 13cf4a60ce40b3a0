"""How far each source has been read. Sources are named only by digests."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gitmeter.core.hashing import compute_digest
from gitmeter.ledger.batching import execute_in_batches
from gitmeter.ledger.connection import Ledger
from gitmeter.model.sources import Checkpoint, Source

MAX_ORPHAN_RATIO = 0.01
MAX_INDEXED_LOOKUPS = 1000  # for more sources, reading every fingerprint is faster

type ParserVersions = Mapping[str, int]  # by client name


class CheckpointUpdate(NamedTuple):
    source: Source
    checkpoint: Checkpoint
    is_complete: bool
    clone_id: str | None  # as in FilterResult


def _compute_fingerprint(source: Source, parser_versions: ParserVersions) -> int:
    return compute_digest(
        f"{source.path} {source.size} {source.modified_ns} {source.file_id} "
        f"{source.companion_version} {parser_versions[source.client]}"
    )


def find_changed_sources(
    ledger: Ledger, sources: list[Source], parser_versions: ParserVersions
) -> list[Source]:
    """Return those of `sources` that the current parsers have not read in their current state.

    A deferred source counts as changed once its evidence has.
    """
    fingerprints = [_compute_fingerprint(source, parser_versions) for source in sources]
    query = "SELECT source_fingerprint FROM checkpoints"
    rows: Iterable[tuple[int]] = (
        execute_in_batches(ledger, query + " WHERE source_fingerprint IN ({})", fingerprints)
        if len(sources) <= MAX_INDEXED_LOOKUPS
        else ledger.execute(query)
    )
    read_fingerprints = {fingerprint for (fingerprint,) in rows}
    query = "SELECT source_fingerprint FROM due_sources CROSS JOIN checkpoints USING (path_digest)"
    read_fingerprints.difference_update(fingerprint for (fingerprint,) in ledger.execute(query))
    return [
        source
        for source, fingerprint in zip(sources, fingerprints, strict=True)
        if fingerprint not in read_fingerprints
    ]


def load_checkpoints(
    ledger: Ledger, sources: list[Source], parser_versions: ParserVersions
) -> list[Checkpoint | None]:
    """Return the checkpoint of each source, or None if the current parser has saved none."""
    digests = [compute_digest(source.path) for source in sources]
    statement = """SELECT path_digest, parser_version, state, consumed_bytes, malformed_line_count
        FROM checkpoints WHERE path_digest IN ({})"""
    checkpoints = {
        (digest, parser_version): Checkpoint(state, consumed_bytes, malformed_line_count)
        for digest, parser_version, state, consumed_bytes, malformed_line_count in (
            execute_in_batches(ledger, statement, digests)
        )
    }
    return [
        checkpoints.get((digest, parser_versions[source.client]))
        for source, digest in zip(sources, digests, strict=True)
    ]


def save_checkpoints(
    ledger: Ledger, updates: Iterable[CheckpointUpdate], parser_versions: ParserVersions
) -> None:
    """Save `updates`. A source that a measured clone has owned keeps that owner."""
    ledger.executemany(
        """INSERT INTO checkpoints (
            path_digest, source_fingerprint, parser_version, consumed_bytes, malformed_line_count,
            clone_id, state)
        VALUES (?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET
            source_fingerprint = excluded.source_fingerprint,
            parser_version = excluded.parser_version,
            consumed_bytes = excluded.consumed_bytes,
            malformed_line_count = excluded.malformed_line_count,
            clone_id = coalesce(nullif(excluded.clone_id, ''), clone_id, excluded.clone_id),
            state = excluded.state""",
        (
            (
                compute_digest(source.path),
                _compute_fingerprint(source, parser_versions) if is_complete else None,
                parser_versions[source.client],
                checkpoint.consumed_bytes,
                checkpoint.malformed_line_count,
                clone_id,
                checkpoint.state,
            )
            for source, checkpoint, is_complete, clone_id in updates
        ),
    )


def find_orphaned_checkpoints(ledger: Ledger, sources: list[Source]) -> set[int]:
    """Return the path digests that are not among `sources`, or none while there are only a few."""
    (checkpoint_count,) = ledger.execute("SELECT count(*) FROM checkpoints").fetchone()
    if checkpoint_count <= (1 + MAX_ORPHAN_RATIO) * len(sources):
        return set()
    digests = {digest for (digest,) in ledger.execute("SELECT path_digest FROM checkpoints")}
    return digests.difference(compute_digest(source.path) for source in sources)


def delete_checkpoints(ledger: Ledger, path_digests: set[int]) -> None:
    for table in ("checkpoints", "retry_triggers"):
        execute_in_batches(ledger, f"DELETE FROM {table} WHERE path_digest IN ({{}})", path_digests)


def count_malformed_lines(ledger: Ledger, clone_id: str) -> int:
    """Count the malformed lines in the sources of `clone_id`, and in those of unknown owner."""
    statement = """SELECT total(malformed_line_count) FROM checkpoints
        WHERE malformed_line_count AND ifnull(clone_id, :clone_id) = :clone_id"""
    return int(ledger.execute(statement, {"clone_id": clone_id}).fetchone()[0])
