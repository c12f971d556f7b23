"""What the stand-in knows, and the ways in which a test changes it."""

import base64
import io
import itertools
import json
import math
import secrets
import zipfile
from dataclasses import dataclass, field
from datetime import UTC, datetime

NAME = "org/repo"
BOT = "github-actions[bot]"
READ_WRITE = {"contents": "read", "actions": "read", "pull-requests": "write"}
READ_WRITE |= {"statuses": "write", "issues": "write"}
READ_ONLY = dict.fromkeys(READ_WRITE, "read")


def moment(id):
    """When the thing with this id was made: a second after the one before it."""
    return f"{datetime.fromtimestamp(1.8e9 + id, UTC):%Y-%m-%dT%H:%M:%SZ}"


def repository_id(name):
    return 1 if name == NAME else int.from_bytes(name.encode()) % 999_983 + 2


def describe_repository(name):
    owner, short = name.split("/")
    return {"id": repository_id(name), "name": short, "full_name": name, "owner": {"login": owner}}


@dataclass
class Token:
    permissions: dict
    login: str


@dataclass
class Pull:
    number: int
    branch: str
    base: str
    base_sha: str
    """As on GitHub, it stays behind when the base branch moves on."""
    repository: str
    labels: list = field(default_factory=list)
    state: str = "open"
    locked: bool = False
    merged_as: str | None = None
    labellings: list = field(default_factory=list)
    """The id and name of each `labeled` event."""


@dataclass
class Run:
    id: int
    event: str
    sha: str
    """`GITHUB_SHA`: for a pull request, the merge commit."""
    head_sha: str
    branch: str
    repository: str
    payload: dict
    token: str
    ref: str
    workflow: str = ".github/workflows/bench.yml"
    conclusion: str = "success"


@dataclass
class Artifact:
    id: int
    run: Run
    name: str
    archive: bytes
    expired: bool = False
    days: int | None = None
    """How long it was asked to be kept."""
    digest: str | None = None
    """Set it to announce something other than the archive's true digest."""

    def files(self):
        if self.name.endswith(".html"):
            return {self.name: self.archive}
        with zipfile.ZipFile(io.BytesIO(self.archive)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}


@dataclass
class Comment:
    id: int
    number: int | str
    """Of its pull request or issue; or the hash of its commit."""
    author: str
    body: str
    earlier: list = field(default_factory=list)
    """The bodies that it had before, oldest first."""


@dataclass
class Issue:
    number: int
    author: str
    title: str
    body: str
    state: str = "open"


@dataclass
class Status:
    id: int
    sha: str
    state: str
    context: str
    description: str
    target_url: str


@dataclass
class Request:
    host: str
    """`api`, `uploads` or `blobs`."""
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes
    port: int
    """The client's, which tells its connections apart."""


@dataclass
class Fault:
    """What happens to the next `times` requests whose "METHOD /path" has a match of `pattern`."""

    pattern: str
    status: int | None = 500
    """None hangs up without an answer."""
    times: float = 1
    message: str = "Server Error"
    headers: dict = field(default_factory=dict)
    body: bytes | None = None
    served: bool = False
    """The request takes effect first, and only its reply is lost."""
    cut: bool = False
    """Half of the true reply is sent."""
    stall: float = 0


class GitHub:
    def __init__(self, repository):
        self.repository = repository
        self.url = self.blobs_url = None
        self.tokens, self.pulls, self.runs = {}, {}, {}
        self.artifacts, self.comments, self.faults = [], [], []
        self.issues, self.statuses = [], []
        self.requests, self.violations = [], []
        self.notifications = []
        """The body of each comment as it was created. GitHub tells nobody of an edit."""
        self.quota = math.inf
        """Once the live artifacts have this many bytes, uploads are refused."""
        self.private = True
        self.server_url = "https://github.com"
        self.ids = itertools.count(100)

    def token(self, permissions=READ_WRITE, login=BOT):
        token = f"ghs_{secrets.token_hex(18)}"
        self.tokens[token] = Token(permissions, login)
        return token

    def fail(self, pattern, status=500, **how):
        self.faults.append(Fault(pattern, status, **how))

    def open_pull(self, branch, base="main", fork=None):
        """A fork's branch lives in the one git repository too, as `<its owner>/<its name>`."""
        number = len(self.pulls) + 1
        pull = Pull(number, branch, base, self.repository.resolve(base), fork or NAME)
        self.pulls[number] = pull
        return pull

    def label(self, pull, name):
        """Add the label, having taken it off if it was there."""
        pull.labels[:] = [*(other for other in pull.labels if other != name), name]
        pull.labellings.append((next(self.ids), name))

    def labelled(self, pull, name):
        """The run that the label sets off, having just been added or taken off."""
        run = self.pull_request(pull)
        action = "labeled" if name in pull.labels else "unlabeled"
        run.payload |= {"action": action, "label": {"name": name}}
        run.workflow = ".github/workflows/devbench-accept.yml"
        return run

    def states(self, sha):
        """What the commit shows for each context."""
        return {status.context: status.state for status in self.statuses if status.sha == sha}

    def merge(self, pull):
        """Merge the pull request into its base, and return that commit."""
        pull.merged_as, pull.state = self.repository.merge(pull.base, pull.branch), "closed"
        self.repository.branch(pull.base, pull.merged_as)
        return pull.merged_as

    def describe_pull(self, pull):
        owner = pull.repository.split("/")[0]
        head = {
            "ref": pull.branch.removeprefix(f"{owner}/"),
            "sha": self.repository.resolve(pull.branch),
            "repo": describe_repository(pull.repository),
        }
        return {
            "number": pull.number,
            "state": pull.state,
            "url": f"{self.url}/repos/{NAME}/pulls/{pull.number}",
            "issue_url": f"{self.url}/repos/{NAME}/issues/{pull.number}",
            "labels": [{"name": label} for label in pull.labels],
            "merge_commit_sha": pull.merged_as,
            "merged_at": pull.merged_as and "2026-01-01T00:00:00Z",
            "head": head,
            "base": {"ref": pull.base, "sha": pull.base_sha, "repo": describe_repository(NAME)},
        }

    def add_run(self, event, branch="main", sha=None, repository=NAME, payload=None):
        sha = sha or self.repository.resolve(branch)
        payload = {
            "repository": describe_repository(NAME) | {"private": self.private},
            **(payload or {}),
        }
        token = self.token(READ_WRITE if repository == NAME else READ_ONLY)
        ref = f"refs/heads/{branch}"
        run = Run(next(self.ids), event, sha, sha, branch, repository, payload, token, ref)
        self.runs[run.id] = run
        return run

    def push(self, branch="main", before=None):
        """The run for the branch's tip, which is one commit after `before` unless that is given."""
        sha = self.repository.resolve(branch)
        before = before or self.repository.resolve(f"{sha}^") or "0" * 40
        payload = {"ref": f"refs/heads/{branch}", "before": before, "after": sha, "forced": False}
        return self.add_run("push", branch, sha, payload=payload)

    def pull_request(self, pull, above=None):
        """The run for the pull request as it stands. Its `sha` is a new merge commit.

        In a stack, that is a merge into the merge commit of the run `above` which it stands.
        """
        described = self.describe_pull(pull)
        head = described["head"]
        payload = {"action": "synchronize", "number": pull.number, "pull_request": described}
        run = self.add_run("pull_request", head["ref"], head["sha"], pull.repository, payload)
        run.sha = self.repository.merge(above.sha if above else pull.base, head["sha"])
        run.ref = f"refs/pull/{pull.number}/merge"
        return run

    def merge_group(self, pull, behind=None):
        """The run for a queue's entry: its first, or the one after the run `behind`."""
        base = behind.sha if behind else self.repository.resolve(pull.base)
        queue = f"gh-readonly-queue/{pull.base}/pr-{pull.number}-{base}"
        group = {"merge_group": {"base_sha": base, "head_ref": f"refs/heads/{queue}"}}
        merged = self.repository.merge(base, pull.branch)
        return self.add_run("merge_group", queue, merged, payload=group)

    def issue_comment(self, pull):
        """The run that a comment on the pull request sets off, on the default branch."""
        issue = {"number": pull.number, "pull_request": {"url": "pull"}}
        return self.add_run("issue_comment", payload={"action": "created", "issue": issue})

    def workflow_run(self, finished):
        """The run that `finished` sets off. As for a fork, it lists no pull request."""
        payload = {"action": "completed", "workflow_run": self.describe_run(finished)}
        return self.add_run("workflow_run", payload=payload)

    def describe_run(self, run):
        url = f"{self.url}/repos/{NAME}/actions/runs/{run.id}"
        return {
            "id": run.id,
            "event": run.event,
            "path": run.workflow,
            "conclusion": run.conclusion,
            "created_at": moment(run.id),
            "head_sha": run.head_sha,
            "head_branch": run.branch,
            "repository": describe_repository(NAME),
            "head_repository": describe_repository(run.repository),
            "pull_requests": [],
            "url": url,
            "artifacts_url": f"{url}/artifacts",
        }

    def environment(self, run, event_file):
        """The variables that a runner sets for `run`. Its event is written to `event_file`."""
        event_file.write_text(json.dumps(run.payload))
        claims = json.dumps({"scp": f"Actions.Results:{run.id}:job"}).encode()
        claims = base64.urlsafe_b64encode(claims).decode().rstrip("=")
        return {
            "GITHUB_API_URL": self.url,
            "GITHUB_SERVER_URL": self.server_url,
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_EVENT_NAME": run.event,
            "GITHUB_EVENT_PATH": str(event_file),
            "GITHUB_RUN_ID": str(run.id),
            "GITHUB_SHA": run.sha,
            "GITHUB_REF": run.ref,
            "GITHUB_WORKFLOW_REF": f"{NAME}/{run.workflow}@{run.ref}",
            "RUNNER_ENVIRONMENT": "self-hosted",
            "ACTIONS_RESULTS_URL": self.url,
            "ACTIONS_RUNTIME_TOKEN": f"e30.{claims}.{secrets.token_hex(24)}",
        }

    def stored(self, kind):
        """devbench's artifacts of one kind, oldest first: `build`, `results` or `page`."""
        return [one for one in self.artifacts if one.name.startswith(f"devbench-{kind}-")]

    @property
    def is_full(self):
        return sum(len(one.archive) for one in self.artifacts if not one.expired) >= self.quota

    def upload(self, run, name, files):
        """Store an artifact, in place of the run's last of that name.

        `files` is a folder, a mapping of paths to contents, or the bytes of an archive.
        """
        self.artifacts[:] = [old for old in self.artifacts if (old.run, old.name) != (run, name)]
        archive = files if isinstance(files, bytes) else zipped(files)
        self.artifacts.append(Artifact(next(self.ids), run, name, archive))
        return self.artifacts[-1]

    def add_comment(self, number, body, author=BOT):
        self.comments.append(Comment(next(self.ids), number, author, body))
        self.notifications.append(body)
        return self.comments[-1]


def zipped(files):
    if not isinstance(files, dict):
        found = (path for path in sorted(files.rglob("*")) if path.is_file())
        files = {path.relative_to(files).as_posix(): path.read_bytes() for path in found}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return buffer.getvalue()
