"""Many training runs, over settings and seeds, and their summary."""
