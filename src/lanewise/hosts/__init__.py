"""Behaviors in other simulators."""
