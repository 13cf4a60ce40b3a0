"""Smaller size limits, so that small inputs reach the code for large ones."""

from importlib import import_module

_CONSTANTS_BY_LIMIT = {
    "block_bytes": "gitmeter.clients.jsonl.reader.BLOCK_BYTES",
    "max_line_bytes": "gitmeter.clients.jsonl.reader.MAX_LINE_BYTES",
    "job_bytes": "gitmeter.ingest.jobs.JOB_BYTES",
    "calls_per_commit": "gitmeter.ingest.pipeline.CALLS_PER_COMMIT",
}


def set_limits(set_attribute, **values_by_limit):
    """Set each limit with `set_attribute`: `monkeypatch.setattr`, or `setattr` in a subprocess."""
    for limit, value in values_by_limit.items():
        module_name, _, constant_name = _CONSTANTS_BY_LIMIT[limit].rpartition(".")
        module = import_module(module_name)
        assert hasattr(module, constant_name), f"{module_name} has no {constant_name}"
        set_attribute(module, constant_name, value)
