"""Trusting the certificate authorities that the runner trusts, as behind a company's proxy.

Each client reads a variable of its own, and most then trust that file alone. So all the authorities
are joined in one file. `scripts/bootstrap.py` runs this too, before anything is installed.
"""

import os
import ssl
from contextlib import suppress
from pathlib import Path

_READ_BY_CLIENTS = (
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
)
_SYSTEM = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/cert.pem",
)


def joint_trust(bundle: Path, *public: str) -> dict[str, str]:
    """Write `bundle`, and return the variables that have pip, uv, git, Node and requests read it.

    If the runner names no authority, all but requests keep their own settings.
    """
    named = list(filter(None, map(os.environ.get, _READ_BY_CLIENTS)))
    sources = [*public, ssl.get_default_verify_paths().openssl_cafile, *_SYSTEM, *named]
    with suppress(OSError):
        if not bundle.exists():
            usable = filter(_holds_certificates, dict.fromkeys(map(os.path.realpath, sources)))
            bundle.write_bytes(b"\n".join(Path(path).read_bytes() for path in usable))
        if named or public:
            return dict.fromkeys(_READ_BY_CLIENTS if named else ["REQUESTS_CA_BUNDLE"], str(bundle))
    return {}


def _holds_certificates(path: str) -> bool:
    """One file that is missing or damaged must not spoil the rest."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError:
        return False
    return True
