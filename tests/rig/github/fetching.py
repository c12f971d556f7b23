"""Fetching the repository over HTTP, in version 2 of git's protocol. It is a private one."""

import base64
import os
import subprocess

from tests.rig.github.rest import RefusedError, Reply


def upload_pack(github, request):
    basic = base64.b64decode(request.headers.get("authorization", "").split(" ")[-1]).decode()
    if basic.removeprefix("x-access-token:") not in github.tokens:
        raise RefusedError(404, "Repository not found")
    greets = request.method == "GET"
    mode = ["--stateless-rpc", *(["--advertise-refs"] if greets else [])]
    sent = subprocess.check_output(
        ["git", "upload-pack", *mode, github.repository.folder],
        input=request.body,
        env={"PATH": os.environ["PATH"], "GIT_PROTOCOL": "version=2"},
    )
    kind = "advertisement" if greets else "result"
    return Reply(200, sent, {"Content-Type": f"application/x-git-upload-pack-{kind}"})
