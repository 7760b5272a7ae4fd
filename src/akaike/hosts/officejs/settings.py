"""The per-install port, token and certificate."""

import json
import secrets
import socket
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

lazy from cryptography import x509
lazy from cryptography.hazmat.primitives import hashes, serialization
lazy from cryptography.hazmat.primitives.asymmetric import ec

from akaike.errors import AkaikeError
from akaike.hosts.base import get_app_directory, write_file

DEFAULT_PORT = 23917
LOOPBACK_ADDRESS = "127.0.0.1"
REINSTALL_OFFICEJS = "Run akaike addin install --host officejs"
_CERTIFICATE_LIFETIME = timedelta(days=820)  # macOS rejects a server certificate that is valid for over 825 days


def get_install_path(file_name: str = "") -> Path:
    return get_app_directory() / "officejs" / file_name


def write_private_file(file_name: str, content: bytes) -> None:
    """The manifest and settings hold the token, so no other user may read the directory."""
    directory = get_install_path()
    if not directory.is_dir():
        write_file(directory / file_name, b"")
    directory.chmod(0o700)
    write_file(directory / file_name, content)
    (directory / file_name).chmod(0o600)


@dataclass(frozen=True)
class ServerSettings:
    port: int
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)
    scheme: str = "https"
    trusted_thumbprint: str | None = None
    """The SHA-1 of the certificate that was added to the user's trust store."""

    @property
    def origin(self) -> str:
        return f"{self.scheme}://localhost:{self.port}"

    @property
    def base_url(self) -> str:
        return f"{self.origin}/{self.token}/"

    @classmethod
    def load_file(cls) -> Self | None:
        """Return None if the add-in is not installed."""
        path = get_install_path("settings.json")
        try:
            return cls(**json.loads(path.read_bytes()))
        except FileNotFoundError:
            return None
        except OSError, ValueError, TypeError:
            raise AkaikeError("the settings cannot be read", REINSTALL_OFFICEJS).add_location(str(path)) from None

    def save_file(self) -> None:
        write_private_file("settings.json", json.dumps(asdict(self)).encode())


def choose_port() -> int:
    """Return the default port if it is free, and otherwise any free one."""
    try:
        listener = socket.create_server((LOOPBACK_ADDRESS, DEFAULT_PORT))
    except OSError:
        listener = socket.create_server((LOOPBACK_ADDRESS, 0))
    with listener:
        return int(listener.getsockname()[1])


def load_certificate() -> x509.Certificate | None:
    """Return None if the certificate or its key is missing or unreadable."""
    try:
        serialization.load_pem_private_key(get_install_path("localhost.key").read_bytes(), None)
        return x509.load_pem_x509_certificate(get_install_path("localhost.crt").read_bytes())
    except OSError, ValueError:
        return None


def create_certificate() -> x509.Certificate:
    """Write a self-signed server certificate. It is not a CA, so trusting it vouches for no name but localhost."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "akaike on localhost")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + _CERTIFICATE_LIFETIME)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    write_private_file("localhost.key", key.private_bytes(pem, pkcs8, serialization.NoEncryption()))
    write_private_file("localhost.crt", certificate.public_bytes(pem))
    return certificate


def compute_thumbprint(certificate: x509.Certificate) -> str:
    """Return the identifier by which the trust stores of macOS and Windows find `certificate`."""
    return certificate.fingerprint(hashes.SHA1()).hex().upper()
