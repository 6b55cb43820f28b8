"""The scheduler's or the controllers' process."""

from functools import partial

from kubesim.kube.wiring.endpoint import Endpoint
from kubesim.simulation.process import follow_parent, prepare_for_imports, run_process
from kubesim.simulation.settings import Settings


def run_component_process(name: str, settings: Settings, endpoint: Endpoint, *, allow_real: bool) -> None:
    follow_parent()
    # A plugin may dial anything.
    prepare_for_imports(dials_https=bool(settings.scheduler.plugin_files) or not endpoint.url.startswith("http://"))
    from kubesim.kube.wiring.run import run_component  # Slow to import, and `--help` does without.

    run_process(name, partial(run_component, name, settings.factory(name), endpoint, allow_real=allow_real))
