"""Carrying an experiment out: the loop, its evaluations, and the files in the run's folder."""
