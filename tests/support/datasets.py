"""Client files that tests of several subjects share."""

from tests.support.samples import SAMPLES_DIRECTORY, relocate_sample
from tests.support.transcripts import SESSION_2, append_to_file, encode_line

BULK_SESSION_COUNT = 5
BULK_CALL_COUNT = 1500
LOGIN_OUTPUT_COUNT = 120_000
UNATTRIBUTED_OUTPUT_COUNT = 40_000


def append_bulk_calls(sandbox, cwd):
    """Append BULK_CALL_COUNT calls of one output token each, in BULK_SESSION_COUNT sessions."""
    time_ms = sandbox.get_time_ms()
    for index in range(BULK_SESSION_COUNT):
        session = f"s{index}"
        lines = [
            encode_line(sandbox.build_call(cwd, session=session, time_ms=time_ms))
            for _ in range(BULK_CALL_COUNT // BULK_SESSION_COUNT)
        ]
        append_to_file(sandbox.get_transcript_path(session), "".join(lines))


def append_login_usage(sandbox, repository):
    """Append one call for the task `login` on the branch `feat`, and one unattributed call."""
    sandbox.run_git("remote", "add", "origin", "https://example.invalid/acme/app.git")
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_cli("task", "login", "--ticket", "ABC-1")
    usage = {"cache_read_input_tokens": 1_234_567}
    sandbox.append_call(repository, output=LOGIN_OUTPUT_COUNT, branch="feat", usage=usage)
    sandbox.append_call(
        repository, output=UNATTRIBUTED_OUTPUT_COUNT, session=SESSION_2, model="claude-haiku-4-5"
    )


def get_client_directory(sandbox, sample_name):
    """Return where the client of `sample_name`, such as "codex/basic", writes in `sandbox`."""
    is_codex = (
        sample_name.startswith("codex/") or (SAMPLES_DIRECTORY / sample_name / "sessions").exists()
    )
    return sandbox.codex_directory if is_codex else sandbox.claude_directory


def install_sample(sandbox, sample_name, cwd):
    """Write the sample `sample_name` to its client's directory, as if just recorded in `cwd`."""
    contents = relocate_sample(SAMPLES_DIRECTORY / sample_name, cwd, sandbox.get_time_ms())
    for path, content in contents.items():
        append_to_file(get_client_directory(sandbox, sample_name) / path, content)


def scan_content(sandbox, content):
    """Write `content` to log.jsonl in the sandbox's root, and return the totals of `scan`."""
    path = sandbox.root / "log.jsonl"
    path.write_bytes(content.encode())
    return sandbox.run_json("scan", path)["totals"]
