"""Stable-Baselines3 models as behaviors."""
