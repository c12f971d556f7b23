import shutil

import pytest

from tests.rig import needs
from tests.rig.act.runner import Act, Machine
from tests.rig.github import Repository, serve
from tests.rig.phones import lab  # noqa: F401


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("runner"))


@pytest.fixture
def github(tmp_path):
    with serve(Repository(tmp_path / "repository")) as serving:
        yield serving


@pytest.fixture
def act(machine, github, lab, tmp_path):  # noqa: F811
    act = Act(machine, github, tmp_path / "act")
    act.env |= lab.env | {"DEVBENCH_CACHE_DIR": str(tmp_path / "cache")}
    return act


class Project:
    """A user's repository. Its build script gives the rig's build that the file `source` names."""

    def __init__(self, repository, workloads):
        self.repository, self.workloads = repository, workloads

    def adopt(self, example):
        """Commits one of examples/, unchanged, with what it leaves to the user."""
        shutil.copytree(
            needs.ROOT / "examples" / example, self.repository.folder, dirs_exist_ok=True
        )
        build = f"""#!/bin/sh
            set -e
            mkdir build
            cp '{self.workloads}'/lib*.so.* build
            cp '{self.workloads}'/"$(cat source)" build/bench
        """
        # At 1 µs a byte, the 10 passes of `base` take 50 ms and the 13 of `slower` take 65 ms.
        files = {"scripts/build-android": build, "models/tiny.bin": "w" * 5000, "source": "base"}
        return self.repository.commit(files)

    def change_to(self, workload):
        return self.repository.commit({"source": workload})


@pytest.fixture
def project(github, machine):
    return Project(github.repository, machine.rig / "workloads")
