"""A team's signed statements."""

import random
from datetime import date, timedelta
from typing import NamedTuple

from benchmarks.harness.sandbox import Sandbox
from gitmeter.consent.signed_documents import encode_public_key
from gitmeter.statements.builder import SignedStatement, build_statement
from gitmeter.statements.keys import compute_repository_hash, compute_signer_fingerprint
from gitmeter.statements.refs import commit_statement
from gitmeter.statements.schema import DayRange, Row, Section, Statement


class RowKind(NamedTuple):
    model: str
    agent: str


FIRST_DAY = date(2026, 1, 1)
TASK_COUNT = 400
PICODOLLARS_PER_TOKEN = 10**6
DAILY_ROW_KINDS = [
    RowKind("claude-opus-5-6", "main"),
    RowKind("claude-opus-5-6", "subagent"),
    RowKind("claude-haiku-4-5", "overhead"),
    RowKind("claude-opus-5-6", "main"),
]


def commit_team_statements(
    sandbox: Sandbox, seed: int, person_count: int = 50, day_count: int = 365
) -> None:
    """Commit each person's statement under refs/meter/, as a fetch would have."""
    rng = random.Random(seed)
    repository_id = "commit:" + sandbox.run_git("rev-list", "--max-parents=0", "HEAD").strip()
    days = DayRange(FIRST_DAY, FIRST_DAY + timedelta(day_count - 1))
    for person_index in range(person_count):
        statement = generate_statement(
            rng, rng.randbytes(32), repository_id, f"person {person_index}", [days]
        )
        commit_statement(str(sandbox.worktree / ".git"), statement.ref, statement.data)


def list_job_days(job_count: int) -> list[DayRange]:
    """Return the day of each of `job_count` CI jobs in a year."""
    days = (FIRST_DAY + timedelta(index * 365 // job_count) for index in range(job_count))
    return [DayRange(day, day) for day in days]


def generate_statement(
    rng: random.Random,
    statement_key: bytes,
    repository_id: str,
    person: str,
    clone_days: list[DayRange],
) -> SignedStatement:
    """Sign a statement with a clone for each of `clone_days`, which has rows on all those days."""
    clone_keys, sections = {}, []
    for days in clone_days:
        clone_key = rng.randbytes(32)
        clone_name = encode_public_key(clone_key)
        clone_keys[clone_name] = clone_key
        rows = [
            _generate_row(rng, days.first_day + timedelta(day_index), kind)
            for day_index in range((days.last_day - days.first_day).days + 1)
            for kind in DAILY_ROW_KINDS
        ]
        sections.append(
            Section(
                clone=clone_name,
                part=0,
                revision=1,
                person=person,
                timezone="UTC",
                measured=[days],
                replaces=[],
                duplicates=[],
                rows=rows,
                signature="",
            )
        )
    draft = Statement(
        fingerprint=compute_signer_fingerprint(statement_key),
        person=person,
        repository_hash=compute_repository_hash(repository_id),
        sections=sections,
    )
    return build_statement(statement_key, draft, clone_keys)


def _generate_row(rng: random.Random, day: date, kind: RowKind) -> Row:
    task_index = rng.randrange(TASK_COUNT)
    input_tokens, output_tokens = rng.randrange(10**4), rng.randrange(10**5)
    cache_read, cache_write = rng.randrange(10**7), rng.randrange(10**6)
    return Row(
        day=day,
        task=f"task {task_index}",
        ticket=f"ABC-{task_index}",
        reason=None,
        model=kind.model,
        client="claude-code",
        agent=kind.agent,
        calls=rng.randrange(300),
        input=input_tokens,
        output=output_tokens,
        cache_read=cache_read,
        cache_write=cache_write,
        cache_write_1h=0,
        searches=0,
        incomplete=0,
        unpriced=0,
        own_rates=0,
        input_picodollars=input_tokens * PICODOLLARS_PER_TOKEN,
        output_picodollars=output_tokens * PICODOLLARS_PER_TOKEN,
        cache_read_picodollars=cache_read * PICODOLLARS_PER_TOKEN,
        cache_write_picodollars=cache_write * PICODOLLARS_PER_TOKEN,
        search_picodollars=0,
    )
