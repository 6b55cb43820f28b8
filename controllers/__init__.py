"""The controllers and the fake kubelet."""
