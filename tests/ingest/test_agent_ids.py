"""Each call of a sub-agent is stored with the sub-agent's id."""

from collections import Counter

import pytest

from tests.support.datasets import install_sample
from tests.support.ledgers import load_stored_calls


@pytest.mark.parametrize(
    ("sample_name", "subagent_count"), [("claude-code/subagents", 6), ("codex/subagents", 3)]
)
def test_stored_agent_ids_are_those_that_show_reads_from_the_sources(
    sandbox, repository, sample_name, subagent_count
):
    install_sample(sandbox, sample_name, repository)
    (row,) = sandbox.run_json("report", "--by", "session")["rows"]
    (session,) = sandbox.run_json("show", row["session"])["sessions"]
    main_agent, *subagents = session["agents"]
    assert len(subagents) == subagent_count
    expected = {None: main_agent["calls"]} | {agent["id"]: agent["calls"] for agent in subagents}
    stored_calls = load_stored_calls(sandbox).values()
    assert Counter(stored.attributes["agent_id"] for stored in stored_calls) == expected
