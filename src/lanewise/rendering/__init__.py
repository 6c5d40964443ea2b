"""Pictures and videos of a world, from above."""
