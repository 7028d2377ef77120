"""Keys and certificates. Each is self-signed, and trusted only because the log lists it."""

import base64
import secrets
import ssl
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import Path

from hive.errors import Failure
from hive.home import Home, write_whole

_KEY_FILE = "cluster.key"


@dataclass(frozen=True)
class Identity:
    """All of it follows from the seed, so an invite code need carry no more than that."""

    seed: bytes

    @classmethod
    def new(cls) -> "Identity":
        return cls(secrets.token_bytes(32))

    @cached_property
    def _pem(self) -> tuple[bytes, bytes]:
        from cryptography import x509  # Slow to import, and a node by itself never needs it.
        from cryptography.hazmat.primitives import serialization as form
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        key = Ed25519PrivateKey.from_private_bytes(self.seed)
        label = sha256(key.public_key().public_bytes_raw()).hexdigest()[:32]
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, label)])
        # Valid at any time, so that no machine's clock can lock it out.
        forever = (datetime(1970, 1, 2, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC))
        certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *forever).sign(
            key, None
        )
        private = key.private_bytes(
            form.Encoding.PEM, form.PrivateFormat.PKCS8, form.NoEncryption()
        )
        return certificate.public_bytes(form.Encoding.PEM), private

    @cached_property
    def certificate(self) -> str:
        return as_text(ssl.PEM_cert_to_DER_cert(self._pem[0].decode()))

    def context(self, protocol: ssl._SSLMethod, folder: Path) -> ssl.SSLContext:
        context = ssl.SSLContext(protocol)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        with tempfile.NamedTemporaryFile(dir=folder) as file:  # ssl reads keys only from files.
            file.write(b"".join(self._pem))
            file.flush()
            context.load_cert_chain(file.name)
        return context


def as_text(certificate: bytes) -> str:
    return base64.b64encode(certificate).decode()


def is_certificate(text: str) -> bool:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=base64.b64decode(text))
    except (ssl.SSLError, ValueError):
        return False
    return True


def pin_of(certificate: str) -> str:
    return sha256(certificate.encode()).hexdigest()[:40]


@lru_cache(maxsize=2)
def server_context(identity: Identity, folder: Path, trusted: frozenset[str]) -> ssl.SSLContext:
    context = identity.context(ssl.PROTOCOL_TLS_SERVER, folder)
    context.verify_mode, context.num_tickets = ssl.CERT_REQUIRED, 0
    for certificate in filter(is_certificate, trusted):
        context.load_verify_locations(cadata=base64.b64decode(certificate))
    return context


@lru_cache(maxsize=2)
def client_context(identity: Identity, folder: Path) -> ssl.SSLContext:
    """The caller compares the server's certificate with its pin before it sends anything."""
    context = identity.context(ssl.PROTOCOL_TLS_CLIENT, folder)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def load_identity(home: Home) -> Identity | None:
    try:
        seed = (home.path / _KEY_FILE).read_bytes()
    except FileNotFoundError:
        return None
    if len(seed) != 32:
        raise Failure(f"{home.path / _KEY_FILE} is damaged. Delete it, and join the cluster again.")
    return Identity(seed)


def save_identity(home: Home, identity: Identity) -> None:
    write_whole(home.path / _KEY_FILE, identity.seed)


def forget_identity(home: Home) -> None:
    (home.path / _KEY_FILE).unlink(missing_ok=True)
