import shlex

import pytest

from tests.projects import build


class Project:
    """Runs commands in a folder of files."""

    def __init__(self, root, cli):
        self.root, self._cli = root, cli

    def __call__(self, files):
        build(self.root, files)
        return self

    def json(self, command):
        return self._cli.json(*shlex.split(command))

    def map(self, arguments, warning=None):
        """The mAP, which must come with this warning, or with none unless it is 0."""
        record = self.json(f"eval {arguments}")
        if warning:
            assert [warning in one for one in record["warnings"]] == [True]
        elif record["map"]:
            assert record["warnings"] == []
        return pytest.approx(record["map"], abs=1e-9)

    def error(self, arguments):
        return self._cli.error("eval", *shlex.split(arguments))


@pytest.fixture
def project(tmp_path, monkeypatch, cli):
    root = tmp_path / "home" / "user" / "work" / "project"
    root.mkdir(parents=True)
    monkeypatch.chdir(root)
    return Project(root, cli)
