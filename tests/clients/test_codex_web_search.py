"""Codex's server-side web searches are tool uses, and have a price."""

import pytest

from tests.support.rollouts import TURN_ID, Rollout, build_usage

SEARCH = {"status": "completed", "action": {"type": "search", "query": "rounding"}}
SEARCH_PRICE_USD = 0.01


@pytest.mark.parametrize("has_usage_records", [False, True])
def test_searches_are_counted_and_priced(sandbox, repository, has_usage_records):
    rollout = Rollout(sandbox, repository)
    rollout.start_turn(TURN_ID)

    def append_call(number):
        usage = build_usage(100, 1)
        if has_usage_records:
            rollout.append_line("token_usage_record", response_id=f"r{number}", usage=usage)
        rollout.append_token_count(build_usage(100 * number, number), usage)
        return sandbox.run_json("report")["totals"]["cost_usd"]

    call_cost = append_call(1)
    page = {
        "status": "completed",
        "action": {"type": "open_page", "url": "https://example.invalid"},
    }
    for fields in (SEARCH, SEARCH, SEARCH | {"id": "ws_1"}, page, {"status": "failed"}):
        rollout.append_line("response_item", type="web_search_call", **fields)
        rollout.append_line("event_msg", type="web_search_end", call_id="ws_1")
        sandbox.run_cli("ingest")
    assert append_call(2) == pytest.approx(2 * call_cost + 3 * SEARCH_PRICE_USD)
    totals = sandbox.run_json("tools")["totals"]
    assert (totals["tool_calls"], totals["tool_errors"]) == ({"web_search": 5}, 1)
    assert sandbox.run_json("show", rollout.path)["sessions"][0]["searches"] == ["rounding"] * 3
