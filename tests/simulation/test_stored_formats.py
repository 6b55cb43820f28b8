"""What users stored must open in every later release. Add a file for a new format; never change these."""

import gzip
from pathlib import Path

import pytest

from kubesim.kube.marks import DORMANT
from tests.support.live import Live

FORMATS = Path(__file__).with_name("formats")


@pytest.mark.parametrize("name", ["export-1.json", "data-1.db.gz"])
def test_a_stored_cluster_opens_whole(tmp_path, name):
    flag = f"--filename={FORMATS / name}"
    if name.endswith(".db.gz"):
        (tmp_path / "kubesim.db").write_bytes(gzip.decompress((FORMATS / name).read_bytes()))
        flag = f"--data-dir={tmp_path}"
    with Live(tmp_path, flag) as cluster:
        cluster.settle()
        export = cluster.call("GET", "/api/v1/export")
    pods = {pod["metadata"]["name"].partition("-")[0]: pod for pod in export["pods"]}
    assert [(pod["spec"]["nodeName"], pod["status"]["phase"]) for pod in export["pods"]] == [("a", "Running")] * 2
    assert DORMANT in pods["restored"]["metadata"]["annotations"]
    assert pods["web"]["metadata"]["ownerReferences"][0]["uid"] == export["replicasets.apps"][0]["metadata"]["uid"]
    assert export["deployments.apps"][0]["status"]["readyReplicas"] == 1
    assert export["schedulerConfig"]["podMaxBackoffSeconds"] == 42
    assert any("no Service objects" in caveat for caveat in export["kubesim"]["caveats"])
