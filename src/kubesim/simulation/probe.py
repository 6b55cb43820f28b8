"""The container's health check: exits with 0 if the simulator on this machine's KUBESIM_PORT is ready."""

import http.client
import os
import sys

from kubesim.kube.wiring.endpoint import DEFAULT_PORT


def is_ready(port: int) -> bool:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=4)
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False


if __name__ == "__main__":
    sys.exit(not is_ready(int(os.environ.get("KUBESIM_PORT", DEFAULT_PORT))))
