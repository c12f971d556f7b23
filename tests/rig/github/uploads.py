"""The service to which `@actions/artifact` uploads, and the blob host behind it."""

import hashlib
import json
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, unquote

from tests.rig.github.rest import RefusedError, Reply

SERVICE = "/twirp/github.actions.results.api.v1.ArtifactService/"


class Uploads:
    def __init__(self, github):
        self._github = github
        self._blocks, self._blobs, self._days = {}, {}, {}

    def call(self, request):
        body = json.loads(request.body)
        run = self._github.runs[int(body["workflow_run_backend_id"])]
        name = body.get("name") or body.get("name_filter")
        path = f"/uploads/{run.id}/{name}"
        stored = [
            artifact
            for artifact in self._github.artifacts
            if artifact.run is run
            and name in (None, artifact.name)
            and body.get("id_filter") in (None, str(artifact.id))
        ]
        match request.path.removeprefix(SERVICE):
            case "CreateArtifact" if stored:
                return Reply(409, {"msg": "an artifact with this name already exists"})
            case "CreateArtifact" if self._github.is_full:
                return Reply(403, {"msg": "insufficient usage to create artifact"})
            case "CreateArtifact":
                if expiry := body.get("expires_at"):
                    left = datetime.fromisoformat(expiry) - datetime.now(UTC)
                    self._days[path] = round(left / timedelta(days=1))
                url = f"{self._github.blobs_url}{quote(path)}?sig=signed"
                return Reply(200, {"ok": True, "signed_upload_url": url})
            case "FinalizeArtifact":
                archive = self._blobs.pop(path)
                if body["hash"] != f"sha256:{hashlib.sha256(archive).hexdigest()}":
                    return Reply(400, {"msg": "the hash is not that of the upload"})
                artifact = self._github.upload(run, name, archive)
                artifact.days = self._days.pop(path, None)
                return Reply(200, {"ok": True, "artifact_id": str(artifact.id)})
            case "ListArtifacts":
                return Reply(200, {"artifacts": [_describe(artifact) for artifact in stored]})
            case "GetSignedArtifactURL" if stored:
                url = f"{self._github.blobs_url}/archives/{stored[0].id}?sig=signed"
                return Reply(200, {"signed_url": url})
            case "DeleteArtifact" if stored:
                self._github.artifacts.remove(stored[0])
                return Reply(200, {"ok": True, "artifact_id": str(stored[0].id)})
        return Reply(404, {"msg": "not found"})

    def blob(self, request):
        if request.method == "GET":
            for artifact in self._github.artifacts:
                if request.path == f"/archives/{artifact.id}":
                    return Reply(200, artifact.archive)
            raise RefusedError(404, "The specified blob does not exist.")
        path = unquote(request.path)
        if request.query.get("comp") == "block":
            self._blocks[path, request.query["blockid"]] = request.body
        elif request.query.get("comp") == "blocklist":
            names = re.findall(r"<Latest>(.*?)</Latest>", request.body.decode())
            self._blobs[path] = b"".join(self._blocks.pop((path, name)) for name in names)
        else:
            self._blobs[path] = request.body
        return Reply(201)


def _describe(artifact):
    return {
        "workflow_run_backend_id": str(artifact.run.id),
        "workflow_job_run_backend_id": "job",
        "database_id": str(artifact.id),
        "name": artifact.name,
        "size": str(len(artifact.archive)),
    }
