"""The container's health check: exits with 0 if the simulator on this machine's KUBESIM_PORT is ready."""

import http.client
import os
import ssl
import sys
from contextlib import closing, suppress

from kubesim.kube.wiring.endpoint import DEFAULT_PORT


def is_ready(port: int) -> bool:
    # It sends no secret and believes only "ready", so it need not know the generated certificate.
    unverified = ssl.create_default_context()
    unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
    for connection in (
        http.client.HTTPConnection("127.0.0.1", port, timeout=2),
        http.client.HTTPSConnection("127.0.0.1", port, timeout=2, context=unverified),
    ):
        with closing(connection), suppress(OSError, http.client.HTTPException):
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
    return False


if __name__ == "__main__":
    sys.exit(not is_ready(int(os.environ.get("KUBESIM_PORT", DEFAULT_PORT))))
