"""The fleet's own authority, which the cars trust, and the server's certificate."""

import datetime
import ipaddress
from collections.abc import Iterable
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from roadpulse.files import replace_file

VALID_FROM = datetime.datetime(2019, 1, 1, tzinfo=datetime.UTC)  # a Pi's clock may be years behind
LIFETIME = datetime.timedelta(days=30 * 365)  # nobody wants to visit every van to renew one
AUTHORITY = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Roadpulse fleet authority")])
SERVER = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Roadpulse fleet server")])


def write_certificates(folder: Path, names: Iterable[str]) -> None:
    """Keeps the authority and the names that are there, so that enrolled cars go on trusting the server."""
    folder.mkdir(mode=0o700, exist_ok=True)
    if not (folder / "ca.pem").exists():
        key = ec.generate_private_key(ec.SECP256R1())
        _save(folder / "ca", key, _draft(AUTHORITY, key, key).sign(key, hashes.SHA256()))
    authority = serialization.load_pem_private_key((folder / "ca.key").read_bytes(), None)
    assert isinstance(authority, ec.EllipticCurvePrivateKey)
    key = ec.generate_private_key(ec.SECP256R1())
    all_names = dict.fromkeys([*map(_general_name, names), *_names_in(folder / "server.pem")])
    draft = (
        _draft(SERVER, key, authority)
        .add_extension(x509.SubjectAlternativeName(all_names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    )
    _save(folder / "server", key, draft.sign(authority, hashes.SHA256()))


def _draft(
    subject: x509.Name, key: ec.EllipticCurvePrivateKey, authority: ec.EllipticCurvePrivateKey
) -> x509.CertificateBuilder:
    signs = key is authority
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=signs,
        crl_sign=signs,
        encipher_only=False,
        decipher_only=False,
    )
    until = datetime.datetime.now(datetime.UTC) + LIFETIME
    return (
        x509.CertificateBuilder(
            AUTHORITY, subject, key.public_key(), x509.random_serial_number(), VALID_FROM, until
        )
        .add_extension(x509.BasicConstraints(ca=signs, path_length=0 if signs else None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key()), critical=False
        )
    )


def _names_in(path: Path) -> Iterable[x509.GeneralName]:
    try:
        certificate = x509.load_pem_x509_certificate(path.read_bytes())
        return certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (FileNotFoundError, ValueError):  # a damaged one is what `init` is run again for
        return ()


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def _save(stem: Path, key: ec.EllipticCurvePrivateKey, certificate: x509.Certificate) -> None:
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    replace_file(stem.with_suffix(".key"), secret, 0o600)
    replace_file(stem.with_suffix(".pem"), certificate.public_bytes(pem))
