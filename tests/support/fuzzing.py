"""Random corruption of JSON values and bytes. Set PYTEST_FUZZ_ROUNDS for a longer run."""

import os

FUZZ_ROUND_COUNT = int(os.environ.get("PYTEST_FUZZ_ROUNDS", 6))
EDGE_CASE_VALUES = [
    *(None, True, -1, 0, 10**12, 2**63, 10**30, 1e308),
    *("", "\ud800", "\0", "x" * 5000, "HEAD", "/"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"),
    *([], [[]], [None], {}, {"type": []}),
]


def mutate_json(rng, value, probability, replacements=EDGE_CASE_VALUES):
    """Replace each node of `value` with `probability`, and drop each key with half of it."""
    if rng.random() < probability:
        return rng.choice(replacements)
    if isinstance(value, dict):
        return {
            key: mutate_json(rng, item, probability, replacements)
            for key, item in value.items()
            if rng.random() > probability / 2
        }
    if isinstance(value, list):
        return [mutate_json(rng, item, probability, replacements) for item in value]
    return value


def mutate_bytes(rng, content):
    """Insert, overwrite or delete bytes of `content` at up to five offsets."""
    buffer = bytearray(content)
    for _ in range(rng.randrange(6)):
        offset = rng.randrange(len(buffer) + 1)
        buffer[offset : offset + rng.choice([0, 1, 300])] = rng.randbytes(rng.randrange(4))
    return bytes(buffer)
