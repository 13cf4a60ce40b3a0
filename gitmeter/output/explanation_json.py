"""What `git meter explain --json` prints. Every key is a public interface."""

from gitmeter.core.money import convert_to_dollars
from gitmeter.core.timestamps import format_iso_timestamp
from gitmeter.model.explanations import CacheMiss, ToolCost
from gitmeter.output.json_documents import build_period_json, build_totals_json
from gitmeter.reports.usage import Report, build_rows


def build_explanation_document(report: Report) -> dict[str, object]:
    explanation = report.explanation
    assert explanation is not None
    is_priced = report.totals.cost is not None
    return {
        "totals": build_totals_json(report.totals),
        "parts": {
            name: _convert_amount(cost) for name, cost in explanation.parts._asdict().items()
        },
        "cache_misses": list(map(_build_miss_json, explanation.cache_misses)),
        "peak_context": explanation.peak_context,
        "context": {
            "session_id": explanation.chart_session_id,
            "calls": [
                {"time": format_iso_timestamp(sample.time_ms), "tokens": sample.tokens}
                for sample in explanation.context_samples
            ],
        },
        "tools": [_build_tool_json(tool, is_priced) for tool in explanation.tools],
        "sessions": _build_rows_json(report, {"session": "session_id"}),
        "agent_types": _build_rows_json(report, {"agent": "agent", "agent-type": "agent_type"}),
        "models": _build_rows_json(report, {"model": "model"}),
        "period": build_period_json(report),
        "own_rates": report.totals.custom_rate_count > 0,
    }


def _convert_amount(picodollars: int | None) -> float | None:
    return None if picodollars is None else convert_to_dollars(picodollars)


def _build_miss_json(miss: CacheMiss) -> dict[str, object]:
    return {
        "session_id": miss.session_id,
        "time": format_iso_timestamp(miss.time_ms),
        "tokens": miss.tokens,
        "extra_usd": _convert_amount(miss.extra_cost),
        "cause": miss.cause,
    }


def _build_tool_json(tool: ToolCost, is_priced: bool) -> dict[str, object]:
    return {
        "name": tool.name,
        "calls": tool.call_count,
        "errors": tool.error_count,
        "context_tokens": round(tool.context_tokens),
        "carry_usd": _convert_amount(round(tool.carry_cost) if is_priced else None),
    }


def _build_rows_json(report: Report, fields_by_axis: dict[str, str]) -> list[dict[str, object]]:
    return [
        {
            **{field: row.values[axis] for axis, field in fields_by_axis.items()},
            **build_totals_json(row.totals),
        }
        for row in build_rows(report.records, list(fields_by_axis))
    ]
