"""Generated towns. They are laid out for right-hand traffic, in complex numbers x + iy."""
