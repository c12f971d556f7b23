"""The REST API. Each public method of `Call` is named for its OpenAPI operation."""

import hashlib
from dataclasses import dataclass, field
from urllib.parse import urlencode

from tests.rig.github.state import NAME, Issue, Status, moment

COMMENT_LIMIT = 65_536


@dataclass
class Reply:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


class RefusedError(Exception):
    def __init__(self, status, message):
        self.reply = Reply(status, {"message": message, "documentation_url": "docs"})


class Call:
    def __init__(self, github, request, token, path, body):
        self._github, self._request, self._token = github, request, token
        self._path, self._query, self._body = path, request.query, body

    def list_artifacts_for_repo(self):
        return self._artifacts(self._github.artifacts)

    def list_workflow_run_artifacts(self):
        run = self._run()
        return self._artifacts([one for one in self._github.artifacts if one.run is run])

    def download_artifact(self):
        self._need("actions")
        artifact = self._find(self._github.artifacts, "artifact_id")
        if artifact.expired:
            raise RefusedError(410, "Artifact has expired")
        location = f"{self._github.blobs_url}/archives/{artifact.id}?sig=signed"
        return Reply(302, headers={"Location": location})

    def get_workflow_run(self):
        return Reply(200, self._github.describe_run(self._run()))

    def list_workflow_runs_for_repo(self):
        self._need("actions")
        runs = [
            run
            for run in self._github.runs.values()
            if self._is("head_sha", run.head_sha)
            and self._is("event", run.event)
            and self._is("branch", run.branch)
        ]
        return self._page(runs[::-1], self._github.describe_run, "workflow_runs")

    def list_commits(self):
        commits = self._github.repository.log(self._resolve(self._query.get("sha", "main")))
        return self._page(commits, _describe_commit)

    def get_commit(self):
        return Reply(200, self._commit(self._resolve(self._path["ref"], missing=422)))

    def compare_commits(self):
        base, head = self._resolve(self._path["base"]), self._resolve(self._path["head"])
        fork_point = self._github.repository.git("merge-base", base, head)
        ends = {"base_commit": self._commit(base), "merge_base_commit": self._commit(fork_point)}
        return Reply(200, ends)

    def get(self):
        return Reply(200, self._github.describe_pull(self._pull("pull_number")))

    def list(self):
        self._need("pull-requests")
        state = self._query.get("state", "open")
        pulls = [self._github.describe_pull(pull) for pull in self._github.pulls.values()]
        return self._page(
            [
                pull
                for pull in pulls
                if state in (pull["state"], "all")
                and self._is(
                    "head", f"{pull['head']['repo']['owner']['login']}:{pull['head']['ref']}"
                )
            ],
            dict,
        )

    def list_pull_requests_associated_with_commit(self):
        self._need("pull-requests")
        sha = self._path["commit_sha"]
        git = self._github.repository.git

        def brings(pull):
            if pull.merged_as:
                return pull.merged_as == sha
            return sha in git("rev-list", f"{pull.base}..{pull.branch}").split()

        pulls = [*filter(brings, self._github.pulls.values())]
        return self._page(pulls, self._github.describe_pull)

    def list_events(self):
        events = [
            {"id": id, "event": "labeled", "label": {"name": name}, "created_at": moment(id)}
            for id, name in self._pull("issue_number").labellings
        ]
        return self._page(events, dict)

    def list_comments(self):
        return self._comments(self._conversation("read").number)

    def create_comment(self):
        return self._comment(self._conversation("write").number)

    def list_comments_for_commit(self):
        return self._comments(self._resolve(self._path["commit_sha"]))

    def create_commit_comment(self):
        self._need("contents", "write")
        return self._comment(self._resolve(self._path["commit_sha"]))

    def list_for_repo(self):
        self._need("issues")
        issues = [issue for issue in self._github.issues if self._is("state", issue.state)]
        return self._page(issues, self._describe_issue)

    def create(self):
        self._need("issues", "write")
        number = next(self._github.ids)
        issue = Issue(number, self._token.login, self._body["title"], self._text())
        self._github.issues.append(issue)
        self._github.notifications.append(issue.body)
        return Reply(201, self._describe_issue(issue))

    def list_commit_statuses_for_ref(self):
        self._need("statuses")
        own = [status for status in self._github.statuses if status.sha == self._path["ref"]]
        return self._page(own[::-1], _describe_status)

    def create_commit_status(self):
        self._need("statuses", "write")
        text = self._body["description"]
        if len(text) > 140 or max(text + self._body["context"]) > "\uffff":
            raise RefusedError(422, "Validation Failed")
        status = Status(next(self._github.ids), self._path["sha"], **self._body)
        self._github.statuses.append(status)
        return Reply(201, _describe_status(status))

    def update_comment(self):
        self._need("pull-requests", "write")
        text = self._text()
        comment = self._find(self._github.comments, "comment_id")
        comment.earlier.append(comment.body)
        comment.body = text
        return Reply(200, self._describe_comment(comment))

    def delete_comment(self):
        self._need("pull-requests", "write")
        self._github.comments.remove(self._find(self._github.comments, "comment_id"))
        return Reply(204)

    def _need(self, permission, level="read"):
        if self._token.permissions.get(permission) not in (level, "write"):
            raise RefusedError(403, "Resource not accessible by integration")

    def _is(self, name, value):
        return self._query.get(name, value) == value

    def _find(self, things, parameter, key="id"):
        for thing in things:
            if getattr(thing, key) == int(self._path[parameter]):
                return thing
        raise RefusedError(404, "Not Found")

    def _run(self):
        self._need("actions")
        return self._find(self._github.runs.values(), "run_id")

    def _pull(self, parameter):
        self._need("pull-requests")
        return self._find(self._github.pulls.values(), parameter, "number")

    def _resolve(self, ref, missing=404):
        self._need("contents")
        if sha := self._github.repository.resolve(ref):
            return sha
        raise RefusedError(missing, "Not Found" if missing == 404 else "No commit found for SHA")

    def _commit(self, sha):
        return _describe_commit(self._github.repository.log(sha)[0])

    def _conversation(self, level):
        """An issue or a pull request."""
        for issue in self._github.issues:
            if issue.number == int(self._path["issue_number"]):
                self._need("issues", level)
                return issue
        self._need("pull-requests", level)
        pull = self._pull("issue_number")
        if pull.locked and level == "write":
            raise RefusedError(403, "Unable to create comment because issue is locked.")
        return pull

    def _comments(self, place):
        comments = [comment for comment in self._github.comments if comment.number == place]
        return self._page(comments, self._describe_comment)

    def _comment(self, place):
        comment = self._github.add_comment(place, self._text(), self._token.login)
        return Reply(201, self._describe_comment(comment))

    def _text(self):
        if len(self._body["body"]) > COMMENT_LIMIT:
            raise RefusedError(422, f"Body is too long (maximum is {COMMENT_LIMIT} characters)")
        return self._body["body"]

    def _artifacts(self, artifacts):
        """Oldest first: no order is promised, and a client must not count on newest first."""
        self._need("actions")
        named = [artifact for artifact in artifacts if self._is("name", artifact.name)]
        return self._page(named, self._describe_artifact, "artifacts")

    def _page(self, items, describe, key=None):
        size, page = min(int(self._query.get("per_page", 30)), 100), int(self._query.get("page", 1))
        shown = [describe(item) for item in items[(page - 1) * size : page * size]]
        reply = Reply(200, {"total_count": len(items), key: shown} if key else shown)
        if page * size < len(items):
            query = urlencode(self._query | {"page": page + 1})
            reply.headers["Link"] = f'<{self._github.url}{self._request.path}?{query}>; rel="next"'
        return reply

    def _describe_artifact(self, artifact):
        run = self._github.describe_run(artifact.run)
        url = f"{self._github.url}/repos/{NAME}/actions/artifacts/{artifact.id}"
        return {
            "id": artifact.id,
            "name": artifact.name,
            "size_in_bytes": len(artifact.archive),
            "url": url,
            "archive_download_url": f"{url}/zip",
            "expired": artifact.expired,
            "created_at": moment(artifact.id),
            "digest": artifact.digest or f"sha256:{hashlib.sha256(artifact.archive).hexdigest()}",
            "workflow_run": {
                "id": run["id"],
                "repository_id": run["repository"]["id"],
                "head_repository_id": run["head_repository"]["id"],
                "head_branch": run["head_branch"],
                "head_sha": run["head_sha"],
            },
        }

    def _describe_issue(self, issue):
        return {
            "number": issue.number,
            "url": f"{self._github.url}/repos/{NAME}/issues/{issue.number}",
            "html_url": f"https://github.com/{NAME}/issues/{issue.number}",
            "state": issue.state,
            "title": issue.title,
            "body": issue.body,
            "user": {"login": issue.author},
        }

    def _describe_comment(self, comment):
        page = f"https://github.com/{NAME}/pull/{comment.number}"
        return {
            "id": comment.id,
            "url": f"{self._github.url}/repos/{NAME}/issues/comments/{comment.id}",
            "html_url": f"{page}#issuecomment-{comment.id}",
            "body": comment.body,
            "user": {"login": comment.author},
        }


def _describe_status(status):
    return {name: value for name, value in vars(status).items() if name != "sha"}


def _describe_commit(commit):
    sha, parents = commit
    return {"sha": sha, "parents": [{"sha": parent} for parent in parents]}
