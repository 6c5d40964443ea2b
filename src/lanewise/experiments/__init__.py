"""Training runs: what they are asked, the loop, and what they leave in their folders."""
