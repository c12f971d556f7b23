"""The stand-in's two HTTP servers: the API, and the blob host that it redirects to."""

import json
import re
import threading
import traceback
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.rig.github import openapi
from tests.rig.github.fetching import upload_pack
from tests.rig.github.rest import Call, RefusedError, Reply
from tests.rig.github.state import NAME, GitHub, Request
from tests.rig.github.uploads import SERVICE, Uploads


@contextmanager
def serve(repository, tls=None):
    """With `tls`, a server's `SSLContext`, both hosts speak HTTPS."""
    github = GitHub(repository)
    router = _Router(github)
    with ExitStack() as stack:
        github.url = stack.enter_context(_listen(router, "api", tls))
        github.blobs_url = stack.enter_context(_listen(router, "blobs", tls))
        yield github
    assert not github.violations, "\n".join(github.violations)


@contextmanager
def _listen(router, host, tls):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.router, server.host = router, host
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _Router:
    def __init__(self, github):
        self.github = github
        self.lock = threading.Lock()
        self._uploads = Uploads(github)
        self._operations = openapi.operations()

    def fault(self, request):
        for fault in self.github.faults:
            if fault.times > 0 and re.search(fault.pattern, f"{request.method} {request.path}"):
                fault.times -= 1
                return fault
        return None

    def answer(self, request):
        try:
            if request.host == "uploads":
                return self._uploads.call(request)
            if request.host == "git":
                return upload_pack(self.github, request)
            if request.host == "api":
                return self._api(request)
            if "authorization" in request.headers:
                self.github.violations.append("a token was sent to the blob host")
            return self._uploads.blob(request)
        except RefusedError as refusal:
            return refusal.reply
        except Exception:
            self.github.violations.append(traceback.format_exc())
            return Reply(500, {"message": "The stand-in failed"})

    def _api(self, request):
        token = self.github.tokens.get(request.headers.get("authorization", "").split(" ")[-1])
        if token is None:
            raise RefusedError(401, "Bad credentials")
        body = json.loads(request.body) if request.body else None
        if request.path == "/graphql" and re.search(r"viewer\s*{\s*login\s*}", body["query"]):
            return Reply(200, {"data": {"viewer": {"login": token.login}}})
        for operation in self._operations:
            path = operation.match(request.method, request.path)
            if path and f"{path['owner']}/{path['repo']}" == NAME:
                self.github.violations += operation.request_faults(path | request.query, body)
                try:
                    reply = getattr(Call(self.github, request, token, path, body), operation.name)()
                except RefusedError as refusal:
                    reply = refusal.reply
                reply.body = operation.complete(reply.status, reply.body)
                self.github.violations += operation.reply_faults(reply.status, reply.body)
                return reply
        self.github.violations.append(f"no such route: {request.method} {request.path}")
        raise RefusedError(404, "Not Found")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _handle(self):
        router, url = self.server.router, urlsplit(self.path)
        services = {SERVICE: "uploads", f"/{NAME}/": "git"}
        request = Request(
            next((services[at] for at in services if url.path.startswith(at)), self.server.host),
            self.command,
            re.sub("^/api(/v3)?", "", url.path),  # As on an Enterprise Server.
            dict(parse_qsl(url.query)),
            {name.lower(): value for name, value in self.headers.items()},
            self.rfile.read(int(self.headers.get("Content-Length", 0))),
            self.client_address[1],
        )
        with router.lock:
            router.github.requests.append(request)
            fault = router.fault(request)
            if fault is None or fault.served or fault.cut:
                reply = router.answer(request)
        if fault is None or fault.cut:
            self._send(reply, cut=fault is not None)
            return
        threading.Event().wait(fault.stall)
        self.close_connection = fault.status is None
        if fault.status is not None:
            body = {"message": fault.message} if fault.body is None else fault.body
            self._send(Reply(fault.status, body, fault.headers), cut=False)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _handle  # noqa: N815

    def _send(self, reply, cut):
        is_json = not isinstance(reply.body, bytes | None)
        data = json.dumps(reply.body).encode() if is_json else reply.body or b""
        kind = f"application/{'json' if is_json else 'zip'}"
        self.close_connection |= cut
        with suppress(ConnectionError):
            self.send_response(reply.status)
            self.send_header("Content-Length", str(len(data)))
            for name, value in ({"Content-Type": kind} | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data[: len(data) // 2] if cut else data)

    def log_message(self, *_):
        """The log is `GitHub.requests`."""
