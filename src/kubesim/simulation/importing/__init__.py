"""Brings objects in: restored as they were if they came from a cluster, admitted if they are plain manifests."""
