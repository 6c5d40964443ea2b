"""Data-parallel PPO on a Ray cluster."""
