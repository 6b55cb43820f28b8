"""The configuration that is running: the stored one, or else the one given at start."""

import logging
from collections.abc import Callable, Iterator
from typing import Any

from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object, deep_copy
from kubesim.scheduler.config.assembly import HandleFor, assemble
from kubesim.scheduler.config.completion import Configuration, complete
from kubesim.scheduler.config.problems import ConfigurationError, refuse
from kubesim.scheduler.config.startup import Startup
from kubesim.scheduler.config.versions import TLS_FILES
from kubesim.scheduler.profile import Setup

log = logging.getLogger(__name__)


class Configurator:
    def __init__(self, startup: Startup, handle_for: HandleFor, install: Callable[[Setup], None]) -> None:
        self._startup, self._handle_for, self._install = startup, handle_for, install
        self._running: Object | None = None
        self._failure = ConfigurationError([FieldError.required("profiles")])

    def start(self) -> None:
        self._run(lambda: self._startup.initial)

    def observe(self, stored: Object, deleted: bool) -> None:
        self._run(lambda: self._startup.initial if deleted else self._from_outside(stored["spec"]))

    def running(self) -> Object:
        if self._running is None:
            raise self._failure
        return deep_copy(self._running)

    def check(self, given: Any) -> Object:
        """The completed configuration and its warnings. Raises ConfigurationError."""
        configuration = self._from_outside(given)
        assemble(configuration, self._startup.classes, self._handle_for)
        return {"configuration": configuration.document, "warnings": configuration.warnings}

    def _run(self, read: Callable[[], Configuration]) -> None:
        try:
            if (configuration := read()).document == self._running:
                return
            setup = assemble(configuration, self._startup.classes, self._handle_for)
        except ConfigurationError as error:
            if self._startup.trial:
                raise
            # It was checked before, but perhaps by a scheduler that had other plugins.
            self._failure = error
            log.warning("%s; %s", error, "the earlier one still runs" if self._running else "nothing is scheduled")
        else:
            self._running = configuration.document
            self._install(setup)

    def _from_outside(self, given: Any) -> Configuration:
        configuration = complete(given, self._startup.classes)
        refuse(self._file_problems(configuration.document))
        return configuration

    def _file_problems(self, document: Object) -> Iterator[FieldError]:
        """Whoever reaches the API may not make the scheduler read its files, or lend its key to another server."""
        initial = self._startup.initial.document.get("extenders", ())
        trusted = [(each["urlPrefix"], each.get("tlsConfig")) for each in initial]
        for index, extender in enumerate(document.get("extenders", ())):
            tls = extender.get("tlsConfig", {})
            for name in TLS_FILES:
                if tls.get(name) and (extender["urlPrefix"], tls) not in trusted:
                    why = f"only the configuration given at start may name files; use {name.removesuffix('File')}Data"
                    yield FieldError.forbidden(f"extenders[{index}].tlsConfig.{name}", why)
