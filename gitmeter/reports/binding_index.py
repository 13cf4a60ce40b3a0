"""Bindings by the session or branch that they apply to."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

from gitmeter.ledger.segment_summaries import SegmentSummary
from gitmeter.model.declarations import BindingSource, get_head_name


class NamedBinding(Protocol):
    """A `Binding` or a `FrozenBinding`."""

    @property
    def source(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def clone_id(self) -> str: ...


class BindingKey(NamedTuple):
    """Calls with equal keys have the same bindings. A session without any is None."""

    clone_id: str
    session_id: str | None
    lead_session_id: str | None
    head: str


class BindingIndex[B: NamedBinding]:
    """`bindings` are in creation order, and `repository_ids` maps clone ids to repository ids."""

    def __init__(self, bindings: Iterable[B], repository_ids: Mapping[str, str]) -> None:
        self._repository_ids = repository_ids
        self._session_bindings: dict[tuple[str | None, str | None], list[B]] = {}
        self._branch_bindings: dict[tuple[str, str], list[B]] = {}
        for binding in bindings:
            if binding.source == BindingSource.BRANCH:
                branch_key = binding.clone_id, binding.name
                self._branch_bindings.setdefault(branch_key, []).append(binding)
            else:
                session_key = repository_ids.get(binding.clone_id), binding.name
                self._session_bindings.setdefault(session_key, []).append(binding)
        self._session_ids = {session_id for _, session_id in self._session_bindings}

    def get_key(self, summary: SegmentSummary) -> tuple[str, str | None, str | None, str]:
        """Return the fields of a `BindingKey`. This runs for each segment, so it builds none."""
        session_ids = self._session_ids
        return (
            summary.clone_id,
            summary.session_id if summary.session_id in session_ids else None,
            summary.lead_session_id if summary.lead_session_id in session_ids else None,
            summary.branch or get_head_name(None, summary.worktree_id),
        )

    def list_bindings(self, key: BindingKey) -> list[B]:
        """Return the bindings of `key` by precedence: the first that covers a call decides."""
        repository_id = self._repository_ids.get(key.clone_id)
        bindings: list[B] = []
        for session_id in filter(None, (key.session_id, key.lead_session_id)):
            newest_first = reversed(self._session_bindings.get((repository_id, session_id), []))
            bindings += sorted(newest_first, key=lambda b: b.source != BindingSource.SESSION)
        bindings += reversed(self._branch_bindings.get((key.clone_id, key.head), []))
        return bindings
