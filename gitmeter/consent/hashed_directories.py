"""The directory of a call whose client has recorded only a hash of it."""

import os
from functools import cached_property

from msgspec.structs import replace

from gitmeter.git.linked_worktrees import list_linked_worktrees
from gitmeter.git.repository import get_clone_directory
from gitmeter.ledger.clones import list_clones
from gitmeter.ledger.connection import Ledger
from gitmeter.model.calls import CallContext


class HashedDirectoryResolver:
    """Compares a hash with those of the measured clones' worktree roots. It grants no consent."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def resolve_directory(self, context: CallContext) -> CallContext:
        """Return `context` with the root that its `directory_sha256` names, if there is one."""
        if context.directory_sha256 and (root := self._roots_by_hash.get(context.directory_sha256)):
            return replace(context, directory=root)
        return context

    @cached_property
    def _roots_by_hash(self) -> dict[str, str]:
        from hashlib import sha256

        roots = []
        for clone in list_clones(self._ledger):
            roots.append(get_clone_directory(clone.path))
            roots += [worktree.root for worktree in list_linked_worktrees(clone.path)]
        return {sha256(os.fsencode(root)).hexdigest(): root for root in roots}
