"""Lanelet2 maps, through the library of that name."""
