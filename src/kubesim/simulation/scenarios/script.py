"""All that is to happen in a run: the scenarios and recordings among its files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from kubesim.simulation.caveats import add_caveats
from kubesim.simulation.importing.finishing import import_local
from kubesim.simulation.importing.options import ImportOptions, Mode
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.scenarios.recording import Recording, RecordingReader, opening_caveats
from kubesim.simulation.scenarios.scenario import Scenario, Step, is_scenario, read_scenario
from kubesim.simulation.sources.items import Item


@dataclass
class Script:
    allow_extenders: bool = False
    scenarios: list[Scenario] = field(default_factory=list)
    recording: Recording | None = None

    @property
    def steps(self) -> list[Step]:
        return [step for scenario in self.scenarios for step in scenario.steps]

    def take_from(self, items: Iterable[Item]) -> Iterator[Item]:
        """Keeps what is to be played, and passes on what is to be imported."""
        reader = RecordingReader()
        for item in reader.take_from(items):
            if is_scenario(item):
                self.scenarios.append(read_scenario(item))
            else:
                yield item
        self.recording = reader.finish()

    def open_recording(self, cluster: LocalCluster, reschedule: bool) -> None:
        """Imports what existed when the recording began."""
        if self.recording is None:
            return
        cluster.clock.jump_to(self.recording.start)
        configured = cluster.settings.scheduler.config_file is not None
        how = ImportOptions(Mode.MERGE, reschedule, mirror=True, keep_configuration=configured)
        caveats = opening_caveats(import_local(cluster, self.recording.opening_items(), how))
        with cluster.server.store.transaction():
            add_caveats(cluster.server.store, caveats)
