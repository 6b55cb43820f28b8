"""A kubeconfig's `tls-server-name` stands in for the address when the certificate is checked."""

import asyncio

import pytest
import yaml

from kubesim.kube.errors import UserError
from kubesim.kube.wiring.endpoint import endpoint_from_kubeconfig
from kubesim.kube.wiring.plain_api import PlainApi, Unreachable
from kubesim.kube.wiring.run import open_session
from kubesim.simulation.remote import Remote
from tests.support.live import Live


async def version_at(endpoint):
    async with open_session(endpoint) as session:
        return await PlainApi(session, endpoint, "test").get("/version")


def test_commands_and_components_expect_that_name(tmp_path):
    (tmp_path / "token").write_text("a-token-of-my-own-choice")
    with Live(tmp_path, "--token-file=token", "--no-scheduler", "--no-controllers") as cluster:
        named = endpoint_from_kubeconfig(cluster.kubeconfig)
        assert Remote(named).request("GET", "/version") == asyncio.run(version_at(named))

        kubeconfig = yaml.safe_load(cluster.kubeconfig.read_text())
        kubeconfig["clusters"][0]["cluster"]["tls-server-name"] = "other.example.com"
        cluster.kubeconfig.write_text(yaml.safe_dump(kubeconfig))
        misnamed = endpoint_from_kubeconfig(cluster.kubeconfig)
        with pytest.raises(UserError, match=r"not valid for 'other\.example\.com'"):
            Remote(misnamed)
        with pytest.raises(Unreachable, match=r"not valid for 'other\.example\.com'"):
            asyncio.run(version_at(misnamed))
