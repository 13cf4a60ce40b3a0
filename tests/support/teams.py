"""Team members, each with a separate home directory, data directory and clone of one remote."""

import json
import os
import shlex
import shutil
import sqlite3
from contextlib import closing

from gitmeter.consent.signed_documents import sign_document
from gitmeter.statements import clone_files, keys, refs
from tests.support.transcripts import SESSION_1, append_to_file, encode_line

VERSION_2_FIELDS = ("aliases", "root", "version_1_clones", "forgotten", "signature")


def create_remote(sandbox, name="remote.git"):
    path = sandbox.root / name
    source = sandbox.create_repository(f"source-{path.stem}")
    sandbox.run_git("commit", "--allow-empty", "-m", "second", cwd=source)
    sandbox.run_git("clone", "--bare", source, path)
    return path


def list_statement_refs(sandbox, path):
    return sandbox.run_git("for-each-ref", "--format=%(refname)", "refs/meter", cwd=path).split()


def read_remote_statements(sandbox, remote):
    """Return the text of all statements in `remote`."""
    refs = list_statement_refs(sandbox, remote)
    return "".join(sandbox.run_git("show", f"{ref}:statement.json", cwd=remote) for ref in refs)


class TeamMember:
    """A person whose clone is measured, with the task `login` declared on `main`.

    With `is_measured` False, the clone is only cloned.
    """

    def __init__(
        self, sandbox, remote, directory_name, person=None, is_measured=True, clone_options=()
    ):
        self.sandbox = sandbox
        self.home = sandbox.root / directory_name
        self.clone = self.home / "app"
        self.data_directory = self.home / "store"
        self.claude_directory = self.home / "claude"
        self.environment = {
            "HOME": self.home,
            "GITMETER_HOME": self.data_directory,
            "CLAUDE_CONFIG_DIR": self.claude_directory,
        }
        self.cli_options = {"cwd": self.clone, "env": self.environment}
        sandbox.run_git("clone", *clone_options, remote, self.clone)
        shutil.copy(sandbox.home / ".gitconfig", self.home)
        if is_measured:
            self.run_cli("on", *(("--as", person) if person else ()), "--no-hooks")
            self.run_cli("task", "login", "--ticket", "ABC-1")

    def run_cli(self, *args, **options):
        return self.sandbox.run_cli(*args, **(self.cli_options | options))

    def run_cli_unchecked(self, *args, **options):
        return self.sandbox.run_cli_unchecked(*args, **(self.cli_options | options))

    def run_cli_expecting_error(self, *args, **options):
        return self.sandbox.run_cli_expecting_error(*args, **(self.cli_options | options))

    def run_json(self, *args, **options):
        return self.sandbox.run_json(*args, **(self.cli_options | options))

    def run_git(self, *args):
        return self.sandbox.run_git(*args, cwd=self.clone)

    def get_calls_by(self, axis, *args):
        return self.sandbox.get_calls_by(axis, *args, **self.cli_options)

    def fetch_calls_by(self, axis, *args):
        """Fetch the team's statements, and return the team's calls for each value of `axis`."""
        self.run_cli("sync", "--fetch-only")
        return self.get_calls_by(axis, "--team", *args)

    def append_call(self, name, clone=None, **fields):
        path = self.claude_directory / "projects" / "-app" / f"{SESSION_1}.jsonl"
        record = self.sandbox.build_call(clone or self.clone, name, **fields)
        append_to_file(path, encode_line(record))
        os.utime(path, (self.sandbox.get_time_ms() / 1000,) * 2)  # an old source is not read

    def create_second_clone(self, remote, *on_options):
        path = self.home / "second"
        self.sandbox.run_git("clone", remote, path)
        self.run_cli("on", "--no-hooks", *on_options, cwd=path)
        return path

    def delete_ledger(self):
        for filename in ("ledger.sqlite", "backup.sqlite"):
            (self.data_directory / filename).unlink(missing_ok=True)

    def export_statement(self, filename, *args):
        """Export to `filename` in the sandbox's root, and return its path."""
        path = self.sandbox.root / filename
        self.run_cli("export", "-o", path, *args)
        return path

    def publish_statement(self):
        """Run `share` and the push that it prints. Return the arguments of the printed fetch."""
        push_arguments, fetch_arguments = (
            shlex.split(line)[1:]
            for line in self.run_cli("share").splitlines()
            if line.startswith("  git")
        )
        self.run_git(*push_arguments)
        return fetch_arguments

    def export_version_1_statement(self, filename, is_shared=False, **fields):
        """Write the statement that 0.2.0 would, and leave the clone without a key, as 0.2.0 did.

        With `is_shared`, also commit and push it. `fields` replace those of the statement.
        """
        path = self.export_statement(filename)
        private_key = bytes.fromhex((self.data_directory / "key").read_text())
        with closing(sqlite3.connect(self.data_directory / "ledger.sqlite")) as ledger, ledger:
            ((clone_id, origin_id),) = ledger.execute("SELECT clone_id, origin_id FROM clones")
            statement_key = keys.derive_statement_key(private_key, origin_id)
            ref = refs.get_statement_ref(statement_key)
            ledger.execute("DELETE FROM clone_states")
            if is_shared:
                ledger.execute("INSERT OR IGNORE INTO shared_refs VALUES (?, ?)", (clone_id, ref))
        shutil.rmtree(self.clone / ".git" / clone_files.DIRECTORY_NAME)
        content = json.loads(path.read_text())
        (section,) = content["clones"]
        clone = {"measured": section["measured"], "rows": section["rows"]}
        content = {name: value for name, value in content.items() if name not in VERSION_2_FIELDS}
        content |= {
            "version": 1,
            "repository": keys.compute_repository_hash(origin_id),
            "clones": [{"clone": keys.compute_version_1_id(private_key, clone_id), **clone}],
        }
        path.write_text(json.dumps(sign_document(statement_key, content | fields), indent=1))
        if is_shared:
            refs.commit_statement(str(self.clone / ".git"), ref, path.read_bytes())
            self.run_git("push", "--force", "origin", ref)
        return path
