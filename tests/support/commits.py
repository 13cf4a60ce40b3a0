"""Git operations and calls, seconds apart, for tests of cost per commit."""

import shlex

from tests.support.transcripts import SESSION_1


class Project:
    """A measured worktree. A commit's subject is also the name of the file that it adds."""

    def __init__(self, sandbox, path):
        self.sandbox = sandbox
        self.path = path
        sandbox.monkeypatch.setenv("GIT_EDITOR", "true")

    def run_git(self, *args):
        self.sandbox.advance_clock()
        output = self.sandbox.run_git(*args, cwd=self.path)
        self.sandbox.advance_clock()
        return output

    def get_hash(self, revision="HEAD"):
        return self.sandbox.run_git("rev-parse", revision, cwd=self.path)

    def append_call(self, name, session=SESSION_1, **fields):
        """Append a call on the current branch, unless `fields` has one."""
        if "branch" not in fields:
            fields["branch"] = self.run_git("branch", "--show-current") or "HEAD"
        self.sandbox.append_call(self.path, name, session=session, **fields)

    def stage_file(self, filename, content=None):
        (self.path / filename).write_text(f"{content or filename}\n")
        self.sandbox.run_git("add", filename, cwd=self.path)

    def create_commit(self, subject, *options):
        self.stage_file(subject)
        self.run_git("commit", *(options or ("-m", subject)))
        return self.get_hash()

    def commit_call(self, name, *options, session=SESSION_1):
        """Append the call `name`, and commit it under that subject."""
        self.append_call(name, session)
        return self.create_commit(name, *options)

    def run_interactive_rebase(self, base, todo_lines, *options):
        editor = f"printf '%s\\n' {shlex.join(todo_lines)} >"
        return self.run_git("-c", f"sequence.editor={editor}", "rebase", "-i", *options, base)

    def get_calls_by_commit(self, *args):
        return self.sandbox.get_calls_by("commit", *args)
