"""The real `idb` client, loaded once and forked for each call, as it takes 0.3 s to load.

warm_idb.py serve SOCKET       prints a line when it is ready
warm_idb.py call SOCKET ARG... behaves as `idb ARG...` does
"""

import json
import os
import signal
import socket
import sys


def serve(address):
    from idb.cli.main import main

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.create_server(address, family=socket.AF_UNIX)
    print("ready", flush=True)
    while True:
        with listener.accept()[0] as caller:
            if os.fork() == 0:
                try:
                    caller.sendall(bytes([run_for(caller, main) or 0]))
                finally:
                    os._exit(0)


def run_for(caller, main):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for ours, theirs in enumerate(socket.recv_fds(caller, 1, 3)[1]):
        os.dup2(theirs, ours)
    args, env = json.loads(caller.makefile().readline())
    os.environ.clear()
    os.environ.update(env)
    status = main(args)
    sys.stdout.flush()
    return status


def call(address, *args):
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"."], [0, 1, 2])
        server.sendall(json.dumps([args, dict(os.environ)]).encode() + b"\n")
        return (server.recv(1) or b"\1")[0]


if __name__ == "__main__":
    sys.exit({"serve": serve, "call": call}[sys.argv[1]](*sys.argv[2:]))
