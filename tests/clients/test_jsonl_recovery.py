"""JSONL files that were re-saved, truncated, or have lines beyond the limits."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.datasets import scan_content
from tests.support.limits import set_limits
from tests.support.properties import SANDBOX_SETTINGS
from tests.support.transcripts import build_assistant_record, encode_line

TIME_MS = 1_790_000_000_000
MAX_LINE_BYTES = 4 << 20
NESTING_DEPTH = 2_000_000  # more than the stack allows, in less than MAX_LINE_BYTES
OUTPUT_COUNTS = (1, 2, 4)

TRANSFORMATIONS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte order mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n \n"),
    "no final newline": lambda text: text.rstrip("\n"),
    "concatenated records": lambda text: text.replace("}\n{", "}{", 1),
    "sorted keys and spaces": lambda text: "".join(
        json.dumps(json.loads(line), sort_keys=True) + "\n" for line in text.splitlines()
    ),
    "unusual Unicode": lambda text: text.replace("/x", "/データ\u2028\\ud83d"),
    "float counter": lambda text: text.replace('"output_tokens":2', '"output_tokens":2.0'),
    "unknown record type": lambda text: (
        text + '{"type":"new-kind","message":"text","timestamp":7,"data":[1]}\n'
    ),
}


def encode_call(output, **fields):
    return encode_line(build_assistant_record("/x", TIME_MS, output, **fields))


def encode_three_calls():
    return [encode_call(output, tools=["Read"]) for output in OUTPUT_COUNTS]


def scan_with_warnings(sandbox, content):
    """Return the output token count and the stderr of a `scan` of `content`."""
    (sandbox.root / "log.jsonl").write_bytes(content.encode())
    result = sandbox.run_cli_unchecked("scan", "log.jsonl", "--json")
    return json.loads(result.stdout)["totals"]["output"], result.stderr


@pytest.mark.parametrize("transform", TRANSFORMATIONS.values(), ids=TRANSFORMATIONS)
def test_equivalent_encoding_gives_the_same_total_without_a_warning(sandbox, transform):
    content = transform("".join(encode_three_calls()))
    assert scan_with_warnings(sandbox, content) == (sum(OUTPUT_COUNTS), "")


@SANDBOX_SETTINGS
@given(data=st.data())
def test_truncation_at_any_byte_loses_only_the_truncated_record(sandbox, data):
    call_count = 60
    content = ""
    for _ in range(call_count):
        truncated_line = encode_call(1000, tools=["Read"])
        complete_line = encode_call(1)
        if data.draw(st.booleans(), label="follows a record without a newline"):
            content += complete_line.removesuffix("\n")
        length = data.draw(st.integers(1, len(truncated_line) - 3), label="length")
        content += truncated_line[:length]
        content += data.draw(st.sampled_from(["", "\0" * 9]), label="padding") + complete_line
    assert scan_content(sandbox, content)["output"] == call_count


def test_record_nested_in_a_truncated_record_is_not_a_call(sandbox):
    nested_record = build_assistant_record("/x", TIME_MS, 1000)
    line = encode_line({"type": "user", "toolUseResult": [nested_record] * 2, "cwd": "/x"})
    assert scan_content(sandbox, line[:-9] + "\n" + encode_call(1))["output"] == 1


def test_lines_beyond_the_length_and_nesting_limits_are_malformed(sandbox, monkeypatch):
    set_limits(monkeypatch.setattr, max_line_bytes=MAX_LINE_BYTES)
    first_call, second_call, third_call = encode_three_calls()
    long_line = '{"a":"' + "x" * (3 * MAX_LINE_BYTES) + '"}\n'
    nested_line = '{"type":"user","x":' + "[" * NESTING_DEPTH + "]" * NESTING_DEPTH + "}\n"
    unclosed_line = '{"a":' * 100_000 + "\n"
    content = first_call + long_line + second_call + nested_line + unclosed_line + third_call
    output_count, stderr = scan_with_warnings(sandbox, content)
    assert output_count == sum(OUTPUT_COUNTS)
    assert "3 malformed lines" in stderr
