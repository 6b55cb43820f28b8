from dataclasses import dataclass
from enum import StrEnum


class Mode(StrEnum):
    CAUTIOUS = "cautious"  # merge, unless that would mix two clusters' nodes
    MERGE = "merge"
    REPLACE = "replace"


@dataclass(frozen=True)
class ImportOptions:
    mode: Mode = Mode.CAUTIOUS
    reschedule: bool = False  # unbind the pods that are not tied to a node
    mirror: bool = False  # the source goes on being followed
    run_cronjobs: bool = False
    allow_extenders: bool = False  # a file must not make the scheduler call out unasked
    keep_configuration: bool = False  # the user gave a scheduler configuration, which wins over the source's
