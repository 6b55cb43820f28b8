import json
import subprocess

import pytest

from kubesim.kube.errors import UserError
from tests.clients.samples import config_map, widget_definition
from tools.compare_manifests import Side, differences, read_objects


class Scripted(Side):
    """Answers every command with the same line, and remembers the kinds that it was asked to apply."""

    def __init__(self, answer):
        self.answer, self.applied = answer, set()

    def kubectl(self, *arguments, stdin=""):
        if arguments[0] == "apply":
            self.applied |= {each["kind"] for each in read_objects(arguments[-1])}
        printed = "" if arguments[0] == "get" else self.answer
        return subprocess.CompletedProcess(["kubectl", "--kubeconfig", *arguments], 0, printed, "")


def test_what_calls_out_never_reaches_the_reference_and_a_difference_is_shown(tmp_path):
    converted = widget_definition()
    converted["spec"]["conversion"] = {"strategy": "Webhook"}
    hook = {"kind": "ValidatingWebhookConfiguration", "metadata": {"name": "a"}}
    path = tmp_path / "list.json"
    path.write_text(json.dumps({"kind": "List", "items": [config_map("a"), converted, hook]}))
    ours, real = Scripted("configured"), Scripted("unchanged")
    assert {"-unchanged", "+configured"} <= set(differences(path, "--server-side=false", ours, real, tmp_path))
    assert real.applied == {"ConfigMap"}
    assert ours.applied == {"ConfigMap", "CustomResourceDefinition", "ValidatingWebhookConfiguration"}


@pytest.mark.parametrize("text", ["just words", "kind: Pod", "a: [unclosed"])
def test_a_file_that_is_not_a_manifest_is_named(tmp_path, text):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(UserError, match=r"bad\.yaml"):
        read_objects(tmp_path / "bad.yaml")
