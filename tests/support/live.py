"""A real `kubesim up`, on a free loopback port."""

import json
import os
import re
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

from tests.support.programs import program

ROOT = Path(__file__).parents[2]
KUBESIM = [sys.executable, "-P", "-m", "kubesim"]
PATIENCE_SECONDS = 120  # Only a failing test waits this long.
_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def eventually(look, what="it"):
    """The first truthy result of `look`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def kubesim(*arguments, **options):
    command = [*KUBESIM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options)


class Live:
    def __init__(self, folder, *flags, command=KUBESIM):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.kubeconfig = self.folder / "kubeconfig"
        self._log = self.folder / "kubesim.log"
        arguments = [*command, "up", "--port=0", f"--kubeconfig-out={self.kubeconfig}", *map(str, flags)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=log, text=True, cwd=self.folder)
        ready = next((line for line in self.process.stdout if "is ready at" in line), None)
        assert ready, self.log
        self.url = re.search(r"https?://\S+", ready)[0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE_SECONDS)
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return self._log.read_text()

    def request(self, method, path, body=None, headers=None):
        """The code, and the answer as JSON if it is that. A `body` of bytes is sent as it is."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = urllib.request.Request(
            self.url + path, data, {"Content-Type": kind, **(headers or {})}, method=method
        )
        try:
            response = _OPENER.open(request, timeout=PATIENCE_SECONDS)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            text = response.read()
            return response.status, json.loads(text) if response.headers.get_content_type().endswith("json") else text

    def call(self, method, path, body=None, headers=None):
        """The answer to a request that must succeed."""
        code, answer = self.request(method, path, body, headers)
        assert code < 300, answer
        return answer

    def settle(self):
        self.call("POST", "/kubesim/v1/settle")

    def reset(self):
        self.call("PUT", "/api/v1/reset")

    def kubesim(self, *arguments, **options):
        return kubesim(*arguments, "--server", self.url, **options)

    def kubectl(self, *arguments, stdin=None, check=True, old=False):
        """`stdin` is text, or a list of objects."""
        text = stdin if stdin is None or isinstance(stdin, str) else "\n".join(map(json.dumps, stdin))
        command = [program("kubectl", old=old), f"--kubeconfig={self.kubeconfig}", *map(str, arguments)]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder)}
        done = subprocess.run(
            command, input=text, env=environment, capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )
        assert done.returncode == 0 or not check, done.stderr
        return done
