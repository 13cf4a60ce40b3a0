"""Cached costs. Triggers count the changes that make them outdated."""

from typing import NamedTuple

from gitmeter.core.timestamps import DAY_MS
from gitmeter.ledger.connection import Ledger
from gitmeter.model.budgets import CostScope, ScopeCost

MAX_CACHED_COSTS = 32
MAX_COST_AGE_MS = 3_600_000  # since a session last requested it
MAX_SOURCE_STATE_AGE_MS = 30 * DAY_MS


class CachedCost(NamedTuple):
    clone_id: str
    scope: CostScope
    spent: ScopeCost
    requested_at_ms: int
    has_all_calls: bool = True
    has_current_attribution: bool = True

    @property
    def is_current(self) -> bool:
        return self.has_all_calls and self.has_current_attribution


class SourceState(NamedTuple):
    main_bytes: int = 0
    agent_bytes: int = 0  # of all sub-agents' files


def list_cached_costs(ledger: Ledger, now_ms: int) -> list[CachedCost]:
    """Return the costs of all clones, but for those of a period that does not contain `now_ms`."""
    rows = ledger.execute(
        """SELECT clone_id, kind, name, ticket, cost, is_lower_bound, start_ms, end_ms,
            requested_at_ms, c.call_version = v.call_version,
            c.attribution_version = v.attribution_version
        FROM cached_costs AS c, cost_versions AS v WHERE start_ms <= :now AND :now < end_ms""",
        {"now": now_ms},
    )
    return [
        CachedCost(
            clone_id,
            CostScope(kind, name, ticket),
            ScopeCost(int(cost), bool(is_lower_bound), start_ms, end_ms),
            *columns,
        )
        for clone_id, kind, name, ticket, cost, is_lower_bound, start_ms, end_ms, *columns in rows
    ]


def get_cost_versions(ledger: Ledger) -> dict[str, int] | None:
    """Return the counts of changes by column name, or None if they are not being counted."""
    row = ledger.execute("SELECT call_version, attribution_version FROM cost_versions").fetchone()
    return {"call_version": row[0], "attribution_version": row[1]} if row else None


def enable_cost_versions(ledger: Ledger) -> None:
    """Start counting at random values, so that no cost from before a `forget` matches them."""
    if get_cost_versions(ledger) is None:
        ledger.execute("INSERT OR IGNORE INTO cost_versions VALUES (1, random() / 2, random() / 2)")


def save_cached_costs(ledger: Ledger, costs: list[CachedCost], versions: dict[str, int]) -> None:
    """Store `costs`, which were computed at `versions`."""
    ledger.executemany(
        """INSERT OR REPLACE INTO cached_costs (clone_id, kind, name, ticket, cost, is_lower_bound,
            start_ms, end_ms, call_version, attribution_version, requested_at_ms)
        SELECT clone_id, :kind, :name, :ticket, :cost, :is_lower_bound, :start_ms, :end_ms,
            :call_version, :attribution_version, :requested_at_ms
        FROM clones WHERE clone_id = :clone_id""",
        [
            {
                **cached._asdict(),
                **cached.scope._asdict(),
                **cached.spent._asdict(),
                **versions,
                "cost": str(cached.spent.cost),
            }
            for cached in costs
        ],
    )


def prune_cached_costs(ledger: Ledger, now_ms: int) -> None:
    """Delete what has not been requested recently, since every ingest recomputes the rest."""
    ledger.execute(
        """DELETE FROM cached_costs WHERE requested_at_ms < max(?, ifnull(
            (SELECT requested_at_ms FROM cached_costs
                ORDER BY requested_at_ms DESC LIMIT 1 OFFSET ?), 0))""",
        (now_ms - MAX_COST_AGE_MS, MAX_CACHED_COSTS),
    )


def get_source_state(ledger: Ledger, clone_id: str, session_id: str) -> SourceState:
    row = ledger.execute(
        """SELECT main_bytes, agent_bytes FROM session_source_states
        WHERE session_id = ? AND clone_id = ?""",
        (session_id, clone_id),
    ).fetchone()
    return SourceState(*row) if row else SourceState()


def save_source_state(
    ledger: Ledger, clone_id: str, session_id: str, state: SourceState, now_ms: int
) -> None:
    ledger.execute(
        "DELETE FROM session_source_states WHERE ingested_at_ms < ?",
        (now_ms - MAX_SOURCE_STATE_AGE_MS,),
    )
    ledger.execute(
        """INSERT OR REPLACE INTO session_source_states
            (session_id, clone_id, main_bytes, agent_bytes, ingested_at_ms)
        SELECT ?, clone_id, ?, ?, ? FROM clones WHERE clone_id = ?""",
        (session_id, state.main_bytes, state.agent_bytes, now_ms, clone_id),
    )
