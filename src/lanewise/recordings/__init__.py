"""Recorded traffic, and the readers of its files."""
