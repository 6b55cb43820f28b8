import gzip
import io
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kubesim.kube.errors import UserError
from kubesim.simulation.sources import files, json_text
from kubesim.simulation.sources.files import read_paths, read_stream
from kubesim.simulation.sources.items import NOTE_KIND
from tests.support.builders import make_node, make_pod

NODE, POD = make_node("a"), make_pod("p", labels={"owner": "Zoë"})
BOTH = [NODE, POD]
YAML, JSON = (
    yaml.safe_dump_all(BOTH, allow_unicode=True),
    json.dumps({"apiVersion": "v1", "items": BOTH, "kind": "List"}),
)
LOG = (
    '==== START logs for container app of pod default/p ====\n{"half\n---\n: [\n==== END logs for container app ====\n'
)


def bare(obj):
    return {key: value for key, value in obj.items() if key not in ("kind", "apiVersion")}


def typed_list(obj):
    return {"kind": f"{obj['kind']}List", "apiVersion": "v1", "items": [bare(obj)]}


def read(content):
    data = content if isinstance(content, bytes) else content.encode()
    return [item.obj for item in read_stream(io.BytesIO(data), "f") if item.obj["kind"] != NOTE_KIND]


FORMS = {
    "YAML documents": YAML,
    "a List in JSON": JSON,
    "a List in YAML": yaml.safe_dump(json.loads(JSON)),
    "typed lists whose items have no kind": "".join(json.dumps(typed_list(each)) for each in BOTH),
    "typed lists that name their kind last": yaml.safe_dump_all(map(typed_list, BOTH)),
    "a List of lists": json.dumps({"kind": "List", "apiVersion": "v1", "items": list(map(typed_list, BOTH))}),
    "a bare array": json.dumps(BOTH),
    "a bare array in YAML": yaml.safe_dump(BOTH),
    "JSON Lines": "\n".join(map(json.dumps, BOTH)),
    "JSON documents between dashes": "\n---\n".join(map(json.dumps, BOTH)),
    "cluster-info dump": f"{json.dumps(typed_list(NODE))}\n{LOG}{json.dumps(typed_list(POD))}\n{LOG}",
    "cluster-info dump in YAML": f"{yaml.safe_dump(typed_list(NODE))}{LOG}---\n{yaml.safe_dump(typed_list(POD))}{LOG}",
    "the upstream simulator's export": json.dumps({"nodes": [bare(NODE)], "pods": [bare(POD)], "pvs": None}),
    "YAML that starts with a brace": yaml.safe_dump_all(BOTH, default_flow_style=True),
    "empty and comment-only documents": f"# top\n---\n---\n# nothing\n---\n{YAML}---\n",
    "gzip": gzip.compress(YAML.encode()),
    "a byte-order mark before JSON": JSON.encode("utf-8-sig"),
    "CRLF": YAML.replace("\n", "\r\n"),
    "UTF-16 from PowerShell": YAML.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 JSON": JSON.encode("utf-16"),
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_form_reads_as_the_same_objects(content):
    assert read(content) == BOTH


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param("kind: Pod\nmetadata:\n\tname: p", "f: line 3: ", id="a tab"),
        pytest.param('{"items": [\n{"kind": "Pod"},\n{"kind" "Pod"}]}', "f: line 3: Expecting ':'", id="broken JSON"),
        pytest.param(json.dumps(BOTH, indent=1)[:-20], r"f: line \d\d: ", id="JSON cut short"),
        pytest.param(gzip.compress(YAML.encode())[:-9], "f: Compressed file ended", id="gzip cut short"),
        pytest.param(YAML + "---\nmetadata: {}", r"f:\d\d: the object has no kind or apiVersion", id="no kind"),
        pytest.param("hello", "f:1: expected a Kubernetes object, found 'hello'", id="prose"),
        pytest.param('{"kubesim": {"formatVersion": 2}, "pods": []}', "format 2 is newer", id="a newer export"),
        pytest.param('{"a":' * 50_000, "nested", id="too deep"),
        pytest.param(b"a: caf\xe9", "f: ", id="Latin-1"),
    ],
)
def test_a_bad_file_is_named_with_its_line(content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_folder_is_read_recursively_and_other_files_are_passed_over(tmp_path):
    (tmp_path / "default/p").mkdir(parents=True)
    (tmp_path / "default/pods.json.gz").write_bytes(gzip.compress(json.dumps(POD).encode()))
    (tmp_path / "default/p/logs.txt").write_text(LOG)
    (tmp_path / "nodes.yml").write_text(json.dumps(NODE))
    (tmp_path / "values.yaml").write_text("replicas: 3")
    node, skipped, pod = read_paths([tmp_path])
    assert [node.obj, pod.obj] == BOTH
    assert (skipped.origin, skipped.obj["skipped"][:22]) == (str(tmp_path / "values.yaml"), "not Kubernetes objects")
    with pytest.raises(UserError, match=r"absent\.yaml: No such file"):
        list(read_paths([tmp_path / "absent.yaml"]))


@given(st.lists(st.text(), max_size=4), st.integers(1, 40), st.sampled_from([None, 2]))
def test_json_reads_the_same_wherever_its_chunks_end(notes, chunk, indent):
    objects = [{**POD, "note": note, "number": 123456.5e3} for note in notes]
    text = json.dumps({"kind": "List", "items": objects, "apiVersion": "v1"}, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_text, "CHUNK", chunk)
        patch.setattr(files, "SECOND_TRY_CHARACTERS", chunk)
        assert read(f"{text}\n{LOG}{text}") == objects * 2


_SEAMS = st.sampled_from(['}, {"kind"', '}\n{"kind"', 2**64, -(2**63), "é", 1.5, None])
_NESTED = st.recursive(_SEAMS, lambda inner: st.lists(st.fixed_dictionaries({"kind": inner}), max_size=3), max_leaves=5)


@given(st.lists(_NESTED, max_size=6), st.sampled_from([None, 2]), st.booleans())
def test_guessing_where_an_object_ends_changes_no_value_and_no_line(specs, indent, as_list):
    objects = [{"kind": "Thing", "apiVersion": "v1", "spec": {"of": spec}} for spec in specs]
    lines = "\n".join(json.dumps(each, indent=indent) for each in objects)
    data = (json.dumps(objects, indent=indent) if as_list else lines).encode()
    items = list(read_stream(io.BytesIO(data), "f"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_text, "_LONGEST_GUESSED", 0)
        assert repr(list(read_stream(io.BytesIO(data), "f"))) == repr(items)
    assert [item.obj for item in items] == objects


@given(st.data(), st.sampled_from([YAML, JSON, FORMS["the upstream simulator's export"]]))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(data, text):
    start = data.draw(st.integers(0, len(text)))
    damaged = (
        text[:start] + data.draw(st.text('{}[]:,"-&*! \n1', max_size=3)) + text[start + data.draw(st.integers(0, 9)) :]
    )
    try:
        assert all(type(obj["kind"]) is str for obj in read(damaged))
    except UserError as error:
        assert str(error).startswith("f:")


@pytest.mark.parametrize(
    ("name", "kind"),
    [("nodes.json", "Node"), ("storage-classes.json", "StorageClass"), ("pvcs/jobs.json", "PersistentVolumeClaim")],
)
def test_a_bare_array_of_dumped_objects_without_kinds_is_known_by_its_name(name, kind):
    text = json.dumps([{"metadata": {"name": "a", "uid": "1"}}]).encode()
    assert [item.obj["kind"] for item in read_stream(io.BytesIO(text), name)] == [kind]
    with pytest.raises(UserError, match="has no kind"):
        list(read_stream(io.BytesIO(text), "things.json"))
