"""Drivers: whatever answers Plan(dt, world) with a trajectory."""
