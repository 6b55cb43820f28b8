"""An HTTP extender on a free loopback port."""

import datetime
import json
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class FakeExtender(ThreadingHTTPServer):
    """Each verb is a function of the request. It returns the reply as JSON or bytes, or a status code."""

    def __init__(self, tls=None, **verbs):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.verbs, self.requests = verbs, []
        self.closing = threading.Event()  # A verb that hangs waits for this.
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/prefix"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def entry(self, **fields):
        """Its place in a configuration."""
        verbs = {f"{verb}Verb": verb for verb in self.verbs}
        return {"urlPrefix": self.url, "nodeCacheCapable": True, "weight": 1, "httpTimeout": "2m", **verbs, **fields}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        verb = self.path.removeprefix("/prefix/")
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((verb, request))
        reply = self.server.verbs[verb](request)
        with suppress(OSError):  # The scheduler may have stopped waiting.
            self.send_response(reply if isinstance(reply, int) else 200)
            self.end_headers()
            if hasattr(reply, "__next__"):
                self.wfile.writelines(reply)
            else:
                self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    def log_message(self, *_):
        pass


def make_certificate(folder, name):
    """The paths of a self-signed certificate for this host name, and of its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    certificate_file, key_file = folder / f"{name}.crt", folder / f"{name}.key"
    certificate_file.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    key_file.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    return certificate_file, key_file


def server_tls(certificate, key, client_certificate=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    if client_certificate:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(client_certificate)
    return context
