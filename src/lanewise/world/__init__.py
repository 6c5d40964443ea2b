"""The simulation, and what a vehicle sees of it."""
