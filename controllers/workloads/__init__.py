"""The controllers that make pods."""

from kubesim.controllers.controller import Controller

WORKLOAD_CONTROLLERS: tuple[type[Controller], ...] = ()
