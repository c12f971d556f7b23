"""A repository with one benchmark, which takes as many milliseconds as its script says."""

import tempfile
from pathlib import Path

from devbench.results import stored
from devbench.results.model import Results
from tests.rig.github.runner import Job

INLINE = {"binary": "bench", "devices": "host"}
LABEL = "devbench-accept"


def program(milliseconds, metric="decode", first=""):
    line = f'{{"metric": "{metric}", "value": {milliseconds}, "unit": "ms"}}'
    return f"#!/bin/sh\n{first}\necho '{line}'\n"


def results_of(job):
    return stored.load(Results, Path(job.outputs["results"]))


class Project:
    def __init__(self, github, folder):
        self.github, self.git, self._folder = github, github.repository, folder

    def commit(self, milliseconds=None, branch="main", files=None):
        """On a new branch from main's tip, if there is no such branch."""
        if self.git.resolve(branch):
            self.git.checkout(branch)
        elif branch != "main":
            self.git.branch(branch, "main")
        bench = {} if milliseconds is None else {"bench": program(milliseconds)}
        return self.git.commit(bench | (files or {}))

    def job(self, run, *, checkout=True, temp=None, **inputs):
        """A job that is yet to be played, with the run's commit checked out unless told not to."""
        temp = temp or Path(tempfile.mkdtemp(dir=self._folder))
        if checkout:
            self.git.checkout(run.sha if checkout is True else checkout)
        inputs = {name.replace("_", "-"): value for name, value in inputs.items()}
        reports = inputs.get("role") in ("report", "accept")
        defaults = {} if reports or "config" in inputs else INLINE
        workspace = self.git.folder if checkout else Path(tempfile.mkdtemp(dir=self._folder))
        return Job(self.github, run, workspace, defaults | inputs, temp)

    def reporter(self, run, **inputs):
        return self.job(run, checkout=False, role="report", **inputs).play()

    def label(self, number=1, *, add=True):
        """Add the accepting label or take it off, and play the job that this sets off."""
        pull = self.github.pulls[number]
        self.github.label(pull, LABEL) if add else pull.labels.remove(LABEL)
        return self.job(self.github.labelled(pull, LABEL), checkout=False, role="accept").play()

    def state(self, run):
        """That of the only status of the run's commit."""
        (state,) = self.github.states(run.head_sha).values()
        return state

    def push(self, milliseconds=None, branch="main", files=None, **inputs):
        self.commit(milliseconds, branch, files)
        return self.job(self.github.push(branch), **inputs).play()

    def propose(self, milliseconds=None, branch="topic", files=None, **how):
        """Push to a pull request, which is opened if need be. Returns the run that this starts."""
        self.commit(milliseconds, branch, files)
        pulls = [pull for pull in self.github.pulls.values() if pull.branch == branch]
        return self.github.pull_request(pulls[0] if pulls else self.github.open_pull(branch, **how))

    def pull_request(self, milliseconds=None, files=None, **inputs):
        return self.job(self.propose(milliseconds, files=files), **inputs).play()

    @property
    def comment(self):
        """The body of the only comment."""
        (comment,) = self.github.comments
        return comment.body

    @property
    def api_requests(self):
        return [request for request in self.github.requests if request.host == "api"]


def suite(**milliseconds):
    """The files of a config with a benchmark for each name."""
    entries = "".join(f"  {name}: {{binary: {name}}}\n" for name in milliseconds)
    programs = {name: program(time) for name, time in milliseconds.items()}
    return programs | {"devbench.yml": f"devices: host\nbenchmarks:\n{entries}"}
