"""The fields and limits of a statement in versions 1 and 2. All names here are signed."""

from datetime import date
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from gitmeter.consent.signed_documents import InvalidDocumentError
from gitmeter.core.money import format_exact_dollars
from gitmeter.core.names import MAX_NAME_LENGTH
from gitmeter.model.usage import UsageTotals
from gitmeter.reports.usage import DayRange as DayRange

FORMAT_NAME = "gitmeter-statement"
FORMAT_VERSION = 2
MAX_ROW_COUNT = 200_000
MAX_COLUMN_SUM = 10**30

KEY_COLUMNS = ("day", "task", "ticket", "reason", "model", "client", "agent")
TOTALS_FIELDS_BY_COLUMN = {
    "calls": "call_count",
    "input": "input",
    "output": "output",
    "cache_read": "cache_read",
    "cache_write": "cache_write",
    "cache_write_1h": "cache_write_1h",
    "searches": "searches",
    "incomplete": "incomplete_count",
    "unpriced": "unpriced_count",
    "own_rates": "custom_rate_count",
    "input_picodollars": "input_cost",
    "output_picodollars": "output_cost",
    "cache_read_picodollars": "cache_read_cost",
    "cache_write_picodollars": "cache_write_cost",
    "search_picodollars": "search_cost",
}
COLUMNS = (*KEY_COLUMNS, *TOTALS_FIELDS_BY_COLUMN)

Text = Annotated[str, Meta(max_length=4096)]
Name = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
Hash = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
# The last digit's unused bits are zero, so that one key has one spelling.
PublicKey = Annotated[str, Meta(pattern=r"^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=\Z")]
Timestamp = Annotated[str, Meta(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}\.[0-9]{3}Z\Z")]
Count = Annotated[int, Meta(ge=0)]


class InvalidStatementError(InvalidDocumentError):
    noun = "statement"


class SkippedRef(NamedTuple):
    """A ref that a team report leaves out."""

    ref: str
    cause: str  # as in InvalidStatementError
    is_newer_version: bool = False


class Row(Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    """An array in the order of COLUMNS. A null count is unknown, and a null cost is unpriced."""

    day: date
    task: Text | None
    ticket: Text | None
    reason: Literal["no-binding", "declared-none"] | None
    model: Text | None
    client: Text
    agent: Text
    calls: Count
    input: Count | None
    output: Count | None
    cache_read: Count | None
    cache_write: Count | None
    cache_write_1h: Count
    searches: Count
    incomplete: Count
    unpriced: Count
    own_rates: Count
    input_picodollars: Count | None
    output_picodollars: Count | None
    cache_read_picodollars: Count | None
    cache_write_picodollars: Count | None
    search_picodollars: Count | None


assert Row.__struct_fields__ == COLUMNS


class _Object(Struct, forbid_unknown_fields=True):
    """A JSON object that must have exactly its declared fields."""


class Replacement(_Object):
    """The permission of a version 1 statement's `key` to replace its rows for the id `clone`."""

    clone: Hash
    key: PublicKey
    signature: Text


class Section(_Object):
    """The rows of one part of a clone's history. The parts of a clone share no call."""

    clone: PublicKey  # which names the clone, and signs the section
    part: Count
    revision: Count
    person: Name | None
    timezone: Text
    measured: list[DayRange]
    replaces: list[Replacement]
    duplicates: list[Hash]  # fingerprints of keys whose version 1 statement has these calls too
    rows: list[Row]
    signature: Text


class Version1Clone(_Object):
    clone: Hash
    measured: list[DayRange]
    rows: list[Row]


class Version1Section(Version1Clone):
    """A clone's rows with the fields of their version 1 statement. The statement's key signs it."""

    person: Name | None
    made: Timestamp
    timezone: Text
    since: date | None
    until: date | None


class Tombstone(_Object):
    """The clone key's request to drop all of the clone's rows."""

    clone: PublicKey
    replaces: list[Replacement]
    signature: Text


class _Document(_Object):
    format: Literal["gitmeter-statement"]
    person: Name | None
    repository: Hash
    made: Timestamp
    timezone: Text
    since: date | None
    until: date | None  # inclusive
    totals: dict[str, int | Text | None]
    columns: list[Text]
    key: Text
    signature: Text


class Version1Document(_Document):
    version: Literal[1]
    clones: list[Version1Clone]


class Version2Document(_Document):
    version: Literal[2]
    aliases: list[Hash]  # of the repository's other addresses
    root: Hash | None  # of its root commit, which a shallow clone does not know
    clones: list[Section]
    version_1_clones: list[Version1Section]
    forgotten: list[Tombstone]


class Statement(Struct, kw_only=True):
    """A statement of either version. The defaults describe one that is empty and not yet signed."""

    fingerprint: str  # of the signing key
    person: str | None = None
    repository_hash: str = ""
    alias_hashes: list[str] = []
    root_hash: str | None = None
    created_at: str = ""  # an ISO 8601 timestamp in UTC, which sorts as text
    timezone: str = "UTC"
    since: date | None = None
    until: date | None = None  # inclusive
    totals: UsageTotals = UsageTotals()
    sections: list[Section] = []
    version_1_sections: list[Version1Section] = []
    tombstones: list[Tombstone] = []
    signature: str = ""

    @property
    def all_sections(self) -> list[Section | Version1Section]:
        return [*self.sections, *self.version_1_sections]

    @property
    def claims(self) -> list[Section | Tombstone]:
        """The entries that a clone's key signs."""
        return [*self.sections, *self.tombstones]


def summarize_totals(totals: UsageTotals) -> dict[str, int | str | None]:
    """Return the `totals` field of a statement. The cost is text, so that no tool rounds it."""
    cost = None if totals.cost is None else format_exact_dollars(totals.cost)
    return {"calls": totals.call_count, "tokens": totals.total_tokens, "cost_usd": cost}
