"""The names of Claude Code's files."""

CLIENT_NAME = "claude-code"
TRANSCRIPT_SUFFIX = ".jsonl"
CALL_LOG_SUFFIX = ".jsonl.record"  # a session's calls.jsonl.record, which itemizes compactions
METADATA_SUFFIX = ".meta.json"  # beside a sub-agent's transcript
AGENT_FILE_PREFIX = "agent-"


def get_metadata_path(transcript_path: str) -> str:
    return transcript_path.removesuffix(TRANSCRIPT_SUFFIX) + METADATA_SUFFIX


def is_call_log(path: str) -> bool:
    return path.endswith(".record")
