"""A private certificate authority, as that of a proxy which inspects TLS."""

import ssl
import subprocess

_MAKE = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"


def private_authority(folder):
    """The authority's PEM file, and the context of a server on 127.0.0.1 that it vouches for."""

    def make(name, *options):
        files = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem"]
        command = [*_MAKE.split(), "-subj", f"/CN={name}", *files, *options]
        subprocess.run(command, check=True, capture_output=True)

    make("authority", "-addext", "keyUsage=keyCertSign")
    signed = ["-CA", folder / "authority.pem", "-CAkey", folder / "authority.key"]
    leaf = ["-addext", "basicConstraints=CA:FALSE", "-addext", "subjectAltName=IP:127.0.0.1"]
    make("server", *signed, *leaf)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    return folder / "authority.pem", context
