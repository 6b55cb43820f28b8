"""docs/security.md against the code and the Dockerfile."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing

from kubesim.apiserver import limits, store, watching
from kubesim.apiserver.patch.json_patch import MAX_OPERATIONS
from kubesim.cli.commands.up import MAX_NODES
from kubesim.controllers.event_expiry import EVENT_SECONDS
from kubesim.kube import quantity, yaml_text
from kubesim.kube.wiring.endpoint import endpoint_from_kubeconfig
from kubesim.scheduler.config.forms import MAX_ITEMS
from kubesim.scheduler.config.text import MAX_FILE_BYTES
from kubesim.scheduler.extenders.transport import MAX_REPLY_BYTES
from kubesim.simulation.live import MAX_LINE_BYTES
from kubesim.simulation.remote import connect
from kubesim.simulation.routes.transfer import MAX_IMPORT_BYTES
from kubesim.simulation.sources.files import MAX_TEXT_CHARACTERS
from kubesim.simulation.sources.json_text import MAX_ITEM_CHARACTERS
from tests.support.background import running
from tests.support.live import KUBESIM, ROOT, eventually, kubesim

PAGE = (ROOT / "docs/security.md").read_text()
UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "minutes": 60}


def test_the_table_of_limits_has_the_codes_figures():
    rows = [line.split(" | ") for line in PAGE.partition("## Limits")[2].splitlines() if line.startswith("| ")][1:]
    figures = {what.removeprefix("| "): figure.replace(",", "").split() for what, figure, _ in rows}
    assert {what: int(number) * UNITS.get(unit, 1) for what, (number, unit) in figures.items()} == {
        "A request body after decompression, or an object": limits.MAX_BODY_BYTES,
        "Nesting of an object": limits.MAX_DEPTH,
        "Nesting of a YAML file": yaml_text.MAX_DEPTH,
        "What aliases add to a YAML document": yaml_text.MAX_ALIASED_BYTES,
        "A JSON patch": MAX_OPERATIONS,
        "A URL, or one header": MAX_LINE_BYTES,
        "A quantity": quantity.MAX_LENGTH,
        "An import's body after decompression": MAX_IMPORT_BYTES,
        "One item of a JSON file": MAX_ITEM_CHARACTERS,
        "A file after decompression": MAX_TEXT_CHARACTERS,
        "A scheduler configuration file": MAX_FILE_BYTES,
        "A list in a scheduler configuration": MAX_ITEMS,
        "An extender's reply": MAX_REPLY_BYTES,
        "Objects of one kind": store.MAX_OF_ONE_RESOURCE,
        "Objects in all": store.MAX_OBJECTS,
        "`up --nodes`": MAX_NODES,
        "How far a watcher falls behind": watching.MAX_BACKLOG,
        "How far back a watch or a paged list resumes, for each kind": store.HISTORY_PER_RESOURCE,
        "An Event's life, plus up to ten minutes": EVENT_SECONDS,
    }


def test_the_images_commands_give_a_healthy_cluster_that_needs_its_token(tmp_path):
    """Outside Docker, on a free port, and with the kubeconfig in the test's folder."""
    lines = (line.partition(" ") for line in (ROOT / "Dockerfile").read_text().splitlines())
    image = {instruction: rest for instruction, _, rest in lines}
    settings = dict(re.findall(r"(KUBESIM_\w+)=(\S+)", image["ENV"]))
    assert f"127.0.0.1:1212:{settings['KUBESIM_PORT']} " in PAGE
    assert f"docker cp kubesim:{settings['KUBESIM_KUBECONFIG_OUT']} " in PAGE
    assert json.loads(image["ENTRYPOINT"]) == ["kubesim"]

    kubeconfig, log = tmp_path / "kubeconfig", tmp_path / "log"
    environment = {**os.environ, **settings, "KUBESIM_PORT": "0", "KUBESIM_KUBECONFIG_OUT": str(kubeconfig)}
    with running(*KUBESIM, *json.loads(image["CMD"]), log=log, env=environment):
        port = eventually(lambda: re.search(r"ready at https://\S+:(\d+)", log.read_text()))[1]
        _, *health_check = json.loads(image["HEALTHCHECK"].partition(" CMD ")[2])
        subprocess.run([sys.executable, *health_check], env={**environment, "KUBESIM_PORT": port}, check=True)
        assert kubesim("settle", "--kubeconfig", kubeconfig).returncode == 0
        with closing(connect(endpoint_from_kubeconfig(kubeconfig), 60)) as connection:
            connection.request("GET", "/api/v1/pods")
            assert connection.getresponse().status == 401
