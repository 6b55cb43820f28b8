"""Scenarios and recordings: how they are read, played in virtual time, and measured."""
