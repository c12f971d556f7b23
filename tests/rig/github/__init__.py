"""A stand-in for GitHub: its REST API, its artifact service, and the host that serves archives.

    with serve(Repository(folder)) as github:
        run = github.push()                  # or pull_request(github.open_pull("topic")), ...
        github.environment(run, event_file)  # what a runner would set for it
        github.comments, github.notifications, github.artifacts, github.requests

REST requests and replies are held to GitHub's OpenAPI description; leaving the `with` block
fails on any that broke it. The description says nothing of permissions, limits, GraphQL or
uploads: those follow GitHub's documentation and its own clients.
"""

from tests.rig.github.repository import Repository
from tests.rig.github.server import serve
from tests.rig.github.state import BOT, READ_ONLY, READ_WRITE, GitHub

__all__ = ["BOT", "READ_ONLY", "READ_WRITE", "GitHub", "Repository", "serve"]
