"""The manager's promises, tried with controllers that misbehave."""

from functools import partial

import pytest

from kubesim.controllers.controller import Controller, LookAgain
from kubesim.controllers.manager import RETRIES_AWAITED, ControllerManager
from kubesim.controllers.roster import chosen_controllers
from kubesim.kube import writes
from kubesim.kube.errors import UserError
from kubesim.kube.marks import MIRRORED
from kubesim.kube.objects import key_of
from kubesim.kube.resources import CONFIG_MAPS, PODS, SECRETS
from kubesim.simulation.settings import Settings
from tests.support.builders import make_node, make_pod
from tests.support.controllers import make_config, names
from tests.support.sim import Sim


def running(*controllers):
    class Only(Settings):
        def factory(self, component):
            return partial(ControllerManager, controllers, 0)

    return Sim(Only(components=("controllers",)))


def controller(reconcile, **methods):
    """Looks at each ConfigMap, and notes when."""

    class Probe(Controller):
        name, watches, reads, looks = "probe", (CONFIG_MAPS,), (SECRETS,), []

        def affected(self, resource, old, new):
            return [key_of(new or old)]

        def reconcile(self, key):
            self.looks.append(self.clock.now())
            return reconcile(self, self.cache.all(CONFIG_MAPS)[key])

    return type("Probe", (Probe,), methods)


def three_secrets(self, config):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"generateName": "s-", "namespace": "default"}}
    return [writes.create(SECRETS, secret)] * (3 - len(self.cache.all(SECRETS)))


def refused(self, config):
    return [writes.create(CONFIG_MAPS, make_config("Not A Name"))]


def explode(*_):
    raise RuntimeError("on purpose")


def test_a_key_waits_for_its_writes_however_often_it_changes():
    sim = running(controller(three_secrets))
    config = sim.create(make_config("c"))
    client = sim.clients["controllers"]
    client.catch_up()
    for _ in range(3):  # The writes are neither performed nor answered meanwhile.
        client.component.work()
        client.component.observe(CONFIG_MAPS, config, False)
    sim.settle()
    assert len(sim.list(SECRETS)) == 3


@pytest.mark.parametrize(
    "faulty",
    [
        pytest.param(controller(explode), id="reconcile raises"),
        pytest.param(controller(refused), id="its write is refused"),
        pytest.param(controller(refused, failed=explode), id="its report raises"),
        pytest.param(controller(lambda self, _: [LookAgain(0, finishing=True)]), id="its timer is always due"),
    ],
)
def test_a_faulty_controller_backs_off_while_the_rest_settle(faulty, expects_faults):
    sim = running(faulty, controller(list, affected=explode), controller(three_secrets))
    sim.create(make_config("c"))
    sim.settle()
    assert (len(faulty.looks), len(sim.list(SECRETS))) == (RETRIES_AWAITED + 1, 3)
    sim.advance(3600)
    assert RETRIES_AWAITED + 1 < len(faulty.looks) < 25


def test_no_write_reaches_a_mirrored_object():
    sim = running(controller(lambda self, config: [writes.delete(CONFIG_MAPS, config)]))
    sim.create(make_config("mirror", annotations={MIRRORED: "true"}))
    sim.settle()
    assert names(sim, CONFIG_MAPS) == ["mirror"]


def test_a_kind_that_no_controller_reads_is_cached_without_its_content():
    seen = []
    sim = running(
        controller(list, watches=(), watches_everything=True, affected=lambda self, *change: seen.append(change) or ())
    )
    sim.create({**make_config("c", annotations={"large": "x" * 999}), "data": {"large": "x" * 999}})
    sim.settle()
    [cached] = [new for resource, _, new in seen if resource == CONFIG_MAPS]
    assert "large" not in str(cached)


def test_a_controller_can_be_switched_off():
    sim = Sim(controllers="*,-kubelet")
    sim.create(make_node("n"), make_pod("p"))
    sim.settle()
    assert (sim.node_of("p"), sim.get(PODS, "p")["status"]["phase"]) == ("n", "Pending")


def test_kube_controller_managers_short_names_are_understood():
    assert chosen_controllers("garbagecollector,pvc-protection") == chosen_controllers(
        "garbage-collector-controller,persistentvolumeclaim-protection-controller"
    )


def test_an_unknown_controller_is_refused_with_the_choices():
    with pytest.raises(UserError, match=r"no controller '-kublet'; choose from .*kubelet"):
        chosen_controllers("*,-kublet")
