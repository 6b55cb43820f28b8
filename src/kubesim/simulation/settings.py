"""What a cluster is made of, whichever way it is wired."""

from dataclasses import dataclass, field
from functools import partial

from kubesim.kube.component import ComponentFactory
from kubesim.scheduler.options import SchedulerOptions

SCHEDULER, CONTROLLERS = "scheduler", "controllers"


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    components: tuple[str, ...] = (SCHEDULER, CONTROLLERS)
    scheduler: SchedulerOptions = field(default_factory=SchedulerOptions)
    controllers: str = "*"  # which of them run, as `--controllers` takes it

    def factory(self, component: str) -> ComponentFactory:
        """Each process imports only the component that it runs."""
        if component == SCHEDULER:
            from kubesim.scheduler.scheduler import scheduler_factory

            return scheduler_factory(self.scheduler)
        from kubesim.controllers.manager import ControllerManager
        from kubesim.controllers.roster import chosen_controllers

        return partial(ControllerManager, chosen_controllers(self.controllers), self.seed)
