"""What trainers learn from: environments, replay and teachers. All in NumPy."""
