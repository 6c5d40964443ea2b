"""Learning curves, from run folders to a picture."""
