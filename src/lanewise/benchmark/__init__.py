"""Measuring behaviors on shared episodes."""
