"""A writer of Codex rollouts."""

from tests.support.transcripts import append_to_file, encode_line, format_timestamp

# Codex ids are UUIDv7, which sort by creation time.
THREAD_ID = "02000000-0000-7000-8000-000000000000"
TURN_ID = "03000000-0000-7000-8000-000000000000"
FORK_THREAD_ID = "05000000-0000-7000-8000-000000000000"
LATER_TURN_ID = "06000000-0000-7000-8000-000000000000"


def build_usage(prompt, output):
    return {"input_tokens": prompt, "cached_input_tokens": 0, "output_tokens": output}


class Rollout:
    """A rollout that starts on the branch `first`. Set `ordinal` to number the next lines."""

    def __init__(self, sandbox, cwd, thread_id=THREAD_ID, **metadata):
        self.sandbox = sandbox
        self.ordinal = None
        self.path = sandbox.codex_directory / f"sessions/2027/01/04/rollout-x-{thread_id}.jsonl"
        self.append_line(
            "session_meta", id=thread_id, cwd=str(cwd), git={"branch": "first"}, **metadata
        )

    def append_line(self, line_type, /, **payload):
        self.sandbox.advance_clock()
        header = {"timestamp": format_timestamp(self.sandbox.get_time_ms())}
        if self.ordinal is not None:
            self.ordinal += 1
            header["ordinal"] = self.ordinal
        append_to_file(self.path, encode_line({**header, "type": line_type, "payload": payload}))
        self.sandbox.advance_clock()

    def start_turn(self, turn_id):
        self.append_line("event_msg", type="task_started", turn_id=turn_id)
        self.append_line("turn_context", turn_id=turn_id, model="gpt-5.5")

    def append_call(self, name=None, *, output=1):
        """Append a `token_usage_record`. As in `Sandbox.append_call`, pass `name` or `output`."""
        if name is not None:
            output = self.sandbox.calls.register_call(name).output_count
        self.append_line(
            "token_usage_record", response_id=f"r{output}", usage=build_usage(100, output)
        )

    def append_token_count(self, cumulative_usage, last_usage):
        """Append a `token_count` event from results of `build_usage`. `last_usage` may be None."""
        self.append_line("response_item", type="message", role="assistant")
        info = {"total_token_usage": cumulative_usage, "last_token_usage": last_usage}
        self.append_line("event_msg", type="token_count", info=info)
