"""Training agents: from a request, through the trainers, to a run folder."""
