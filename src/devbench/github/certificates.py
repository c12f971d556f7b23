"""Trusting the certificate authorities that the runner trusts, as behind a company's proxy."""

import os
import ssl
from contextlib import suppress
from pathlib import Path

import certifi

_NAMED_BY = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")


def trust_as_the_runner_does(bundle: Path) -> None:
    """Have this process's requests trust the public authorities, the system's and the runner's.

    requests reads one file and knows only the public ones, so all are joined in `bundle`.
    """
    sources = [*map(os.environ.get, _NAMED_BY), ssl.get_default_verify_paths().cafile]
    with suppress(OSError):
        if not bundle.exists():
            usable = filter(_holds_certificates, dict.fromkeys([certifi.where(), *sources]))
            bundle.write_bytes(b"\n".join(Path(str(path)).read_bytes() for path in usable))
        os.environ["REQUESTS_CA_BUNDLE"] = str(bundle)


def _holds_certificates(path: str | None) -> bool:
    """One file that is missing or damaged must not spoil the rest."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except (OSError, TypeError):
        return False
    return True
