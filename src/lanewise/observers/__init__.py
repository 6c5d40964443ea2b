"""From an observed world to features."""
