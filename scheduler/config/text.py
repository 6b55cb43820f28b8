"""A configuration as text, in YAML or JSON."""

from contextlib import suppress
from pathlib import Path

import orjson
import yaml

from kubesim.kube.errors import UserError, quoted
from kubesim.kube.objects import Object
from kubesim.kube.yaml_text import load_yaml

MAX_FILE_BYTES = 3 * 2**20


def parse_configuration(text: bytes) -> tuple[Object, list[str]]:
    """The configuration as written, and warnings. Raises ValueError."""
    if b"\\u" in text:
        with suppress(ValueError):
            text = orjson.dumps(orjson.loads(text))  # YAML cannot read JSON's surrogate pairs.
    documents = load_yaml(text)
    for root in yaml.compose_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        _refuse_repeated_keys(root)
    if not documents or not isinstance(documents[0], dict):
        raise ValueError("it holds no KubeSchedulerConfiguration")
    return documents[0], [f"only the first of its {len(documents)} documents is read"] if documents[1:] else []


def read_configuration_file(path: Path) -> tuple[Object, list[str]]:
    """Raises UserError."""
    try:
        with path.open("rb") as file:
            text = file.read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise ValueError(f"larger than {MAX_FILE_BYTES // 2**20} MiB")
        document, warnings = parse_configuration(text)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    for field in ("apiVersion", "kind"):
        if not document.get(field):
            raise UserError(f"{path}: {field}: Required value")
    return document, warnings


def _refuse_repeated_keys(node: yaml.Node) -> None:
    """The later one would silently replace the earlier, and kube-scheduler refuses it too."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_repeated_keys(item)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if key.value in seen:
                raise ValueError(f"line {key.start_mark.line + 1}: the key {quoted(key.value)} is repeated")
            seen.add(key.value)
            _refuse_repeated_keys(value)
