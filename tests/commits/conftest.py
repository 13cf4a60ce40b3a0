import pytest

from tests.support.commits import Project


@pytest.fixture
def project(sandbox, repository):
    return Project(sandbox, repository)


@pytest.fixture
def feature(project):
    """Check out `feat`, with `main` one commit ahead of its base."""
    project.run_git("branch", "feat")
    project.create_commit("upstream")
    project.run_git("switch", "feat")
    return project
