"""Who may reach the simulator. On loopback, anyone on this machine; on any other address, whoever has the token."""

import ipaddress
import secrets
import socket
import ssl
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from kubesim.kube.errors import UserError

SERVER_NAME = "localhost"  # in every generated certificate, so that a kubeconfig works from any address
SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class AccessOptions:
    insecure: bool = False
    token_file: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    cors_origins: tuple[str, ...] = ()


@dataclass(frozen=True)
class Access:
    loopback: bool = True
    token: str = ""
    tls: ssl.SSLContext | None = None
    certificate: bytes = b""
    server_name: str = ""
    cors_origins: tuple[str, ...] = ()


def access_for(listener: socket.socket, options: AccessOptions) -> Access:
    address = listener.getsockname()[0]
    loopback, origins = ipaddress.ip_address(address).is_loopback, tuple(map(_origin, options.cors_origins))
    given = options.token_file or options.tls_cert or options.tls_key
    if options.insecure and given:
        raise UserError("--insecure turns off TLS and the token, so it cannot go with --token-file or --tls-cert")
    if options.insecure or (loopback and not given):
        return Access(loopback, cors_origins=origins)
    token = _read_token(options.token_file) if options.token_file else secrets.token_urlsafe(32)
    if options.tls_cert and options.tls_key:
        return Access(
            loopback, token, _context(options.tls_cert, options.tls_key), _certificates(options.tls_cert), "", origins
        )
    if options.tls_cert or options.tls_key:
        raise UserError("--tls-cert and --tls-key go together")
    certificate, key = _self_signed(address)
    with tempfile.NamedTemporaryFile() as file:  # The ssl module reads keys only from files.
        file.write(certificate + key)
        file.flush()
        return Access(loopback, token, _context(Path(file.name), Path(file.name)), certificate, SERVER_NAME, origins)


def _origin(text: str) -> str:
    parts = urlsplit(text.lower())
    if parts.scheme not in ("http", "https") or not parts.netloc or "*" in text or parts.path.strip("/"):
        raise UserError(f"--cors-origin: {text!r} is not an origin such as http://localhost:3000")
    return f"{parts.scheme}://{parts.netloc.removesuffix(':80' if parts.scheme == 'http' else ':443')}"


def _read_token(path: Path) -> str:
    content = path.read_bytes()
    token = content.decode("utf-16" if b"\0" in content else "utf-8-sig", errors="replace").strip()
    if len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isprintable()) or " " in token:
        raise UserError(f"--token-file: {path} must hold one word of at least {SHORTEST_TOKEN} ASCII characters")
    return token


def _context(certificate: Path, key: Path) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise UserError(f"{certificate} and {key} are not a PEM certificate and its unencrypted key: {error}") from None
    return context


def _certificates(path: Path) -> bytes:
    """Without the key, which the same file may hold."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    return b"".join(each.public_bytes(Encoding.PEM) for each in x509.load_pem_x509_certificates(path.read_bytes()))


def _self_signed(address: str) -> tuple[bytes, bytes]:
    from cryptography import x509  # Slow to import, and loopback does without.
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "kubesim")])
    addresses = [x509.IPAddress(ipaddress.ip_address(each)) for each in dict.fromkeys((address, "127.0.0.1", "::1"))]
    hosts = [x509.DNSName(each) for each in dict.fromkeys((SERVER_NAME, socket.gethostname())) if each.isascii()]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=365))
        .add_extension(x509.SubjectAlternativeName([*hosts, *addresses]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem), private
