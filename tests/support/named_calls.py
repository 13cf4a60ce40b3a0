"""Names for calls, so that a test can assert which calls a report counts."""

from typing import NamedTuple

from tests.support.transcripts import allocate_message_number

_FIRST_OUTPUT_COUNT = 256  # above the default of unnamed calls, so that those are detected


class NamedCall(NamedTuple):
    output_count: int
    message_number: int


class CallRegistry:
    """Gives each name its own bit of the output token count, which a report's sums preserve."""

    def __init__(self):
        self._calls = {}

    def register_call(self, name):
        """Return the call named `name`. A repeated name is the same call."""
        assert isinstance(name, str), f"Expected a call name, got {name!r}. Use output= for counts."
        if name not in self._calls:
            output_count = _FIRST_OUTPUT_COUNT << len(self._calls)
            self._calls[name] = NamedCall(output_count, allocate_message_number())
        return self._calls[name]

    def decode_names(self, totals):
        """Return the names of the calls in `totals`, a report's row or its totals."""
        calls = {
            name: call for name, call in self._calls.items() if totals["output"] & call.output_count
        }
        output_count = sum(call.output_count for call in calls.values())
        # A call that is counted twice carries into another bit, which leaves fewer bits than calls.
        assert (totals["calls"], totals["output"]) == (len(calls), output_count), (
            f"A call is unnamed or counted twice in {totals}"
        )
        return set(calls)

    def group_names(self, rows, field):
        """Return the names of the calls in `rows` for each value of `field`."""
        names_by_value = {}
        seen_names = set()
        for row in rows:
            names = self.decode_names(row)
            assert not names & seen_names, f"Calls {names & seen_names} are counted in two rows"
            seen_names |= names
            names_by_value.setdefault(row[field], set()).update(names)
        return names_by_value
