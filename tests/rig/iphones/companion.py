"""A stand-in `idb_companion`, on idb's own gRPC definitions.

It keeps the habits of the real one on a phone, as read in its source: it refuses `--application`,
makes no folder for a push, will not launch an app that is running, calls the state of one that is
not "unknown", and finds a process by the app's name.
"""

import asyncio
import functools
import io
import shutil
import socket
import tarfile
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

from grpclib import GRPCError, Status
from grpclib.server import Server
from idb.grpc import idb_grpc
from idb.grpc import idb_pb2 as pb

from tests.rig.iphones.phone import RefusedError


def on_the_phone(handler):
    @functools.wraps(handler)
    async def guarded(self, stream):
        try:
            if not self.phone.state["plugged"]:
                raise RefusedError("The device is not connected")
            await stream.send_message(await handler(self, stream))
        except RefusedError as refusal:
            raise GRPCError(Status.INTERNAL, str(refusal)) from None

    return guarded


class Companion(idb_grpc.CompanionServiceBase):
    def __init__(self, phone, remote):
        self.phone = phone
        self.info = pb.CompanionInfo(udid=phone.udid, is_local=not remote)

    async def connect(self, stream):
        await stream.recv_message()
        await stream.send_message(pb.ConnectResponse(companion=self.info))

    @on_the_phone
    async def describe(self, stream):
        await stream.recv_message()
        target = pb.TargetDescription(
            udid=self.phone.udid,
            name=self.phone.state["model"],
            state="Booted",
            target_type="device",
            os_version=f"iOS {self.phone.state['version']}",
            architecture="arm64e",
        )
        return pb.TargetDescriptionResponse(companion=self.info, target_description=target)

    @on_the_phone
    async def install(self, stream):
        with received([message async for message in stream]) as (app,):
            return pb.InstallResponse(name=self.phone.install(app), uuid="0")

    @on_the_phone
    async def mkdir(self, stream):
        request = await stream.recv_message()
        self._inside(request.container, request.path).mkdir(parents=True, exist_ok=True)
        return pb.MkdirResponse()

    @on_the_phone
    async def push(self, stream):
        first, *rest = [message async for message in stream]
        folder = self._inside(first.inner.container, first.inner.dst_path)
        if not folder.is_dir():
            raise RefusedError(f"Error when opening file {first.inner.dst_path}")
        with received(rest) as sources:
            for source in sources:
                self.phone.push(source, folder / source.name)
        return pb.PushResponse()

    @on_the_phone
    async def ls(self, stream):
        request = await stream.recv_message()
        folder = self._inside(request.container, request.path)
        if not folder.is_dir():
            raise RefusedError(f"Error when opening directory {request.path}")
        return pb.LsResponse(files=[pb.FileInfo(path=path.name) for path in folder.iterdir()])

    @on_the_phone
    async def pull(self, stream):
        request = await stream.recv_message()
        file = self._inside(request.container, request.src_path)
        if not file.is_file():
            raise RefusedError(f"Error when opening file {request.src_path}")
        if request.dst_path:
            copy = shutil.copy(file, request.dst_path)
            return pb.PullResponse(payload=pb.Payload(file_path=copy))
        with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
            archive.add(file, file.name)
        return pb.PullResponse(payload=pb.Payload(data=data.getvalue()))

    @on_the_phone
    async def launch(self, stream):
        start = (await stream.recv_message()).start
        version = self.phone.state["version"]
        if int(version.split(".")[0]) >= 17:
            raise RefusedError(
                "The best match /Applications/Xcode.app/Contents/Developer/Platforms/iPhoneOS."
                f"platform/DeviceSupport/16.4/DeveloperDiskImage.dmg: 16.4 is not suitable for {version}"  # noqa: E501
            )
        if start.bundle_id in self.phone.running():
            raise RefusedError(f"{start.bundle_id} is already running")
        pid = self.phone.launch(start.bundle_id, list(start.app_args), dict(start.env))
        return pb.LaunchResponse(debugger=pb.DebuggerInfo(pid=pid))

    @on_the_phone
    async def list_apps(self, stream):
        await stream.recv_message()
        running, apps = self.phone.running(), []
        for bundle_id, info in self.phone.apps().items():
            app = pb.InstalledAppInfo(bundle_id=bundle_id, name=info["CFBundleName"])
            if bundle_id in running and info["CFBundleName"] == info["CFBundleExecutable"]:
                app.process_state, app.process_identifier = app.RUNNING, running[bundle_id]
            apps.append(app)
        return pb.ListAppsResponse(apps=apps)

    @on_the_phone
    async def terminate(self, stream):
        self.phone.terminate((await stream.recv_message()).bundle_id)
        return pb.TerminateResponse()

    def _inside(self, container, path):
        if container.kind != pb.FileContainer.APPLICATION:
            raise RefusedError("not supported on devices, requires a rooted device")
        return self.phone.container(container.bundle_id) / path


Companion.__abstractmethods__ = frozenset()


@contextmanager
def received(messages):
    """A local client sends paths, and a remote one a tar file."""
    payloads = [message.payload for message in messages]
    if paths := [Path(payload.file_path) for payload in payloads if payload.file_path]:
        yield paths
        return
    data = io.BytesIO(b"".join(payload.data for payload in payloads))
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=data) as archive:
        archive.extractall(folder, filter="data")
        yield list(Path(folder).iterdir())


@contextmanager
def serve(phone, remote):
    """Yield the companion's address, which is on the loopback."""

    async def run():
        server = Server([Companion(phone, remote)])
        await server.start(sock=listener)
        await asyncio.to_thread(stop.wait)
        server.close()
        await server.wait_closed()

    listener, stop = socket.create_server(("127.0.0.1", 0)), threading.Event()
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"127.0.0.1:{listener.getsockname()[1]}"
    thread = threading.Thread(target=asyncio.run, args=[run()], daemon=True)
    thread.start()
    try:
        yield address
    finally:
        stop.set()
        thread.join(10)
