"""Road, traffic and goal: from a seed to a world."""
