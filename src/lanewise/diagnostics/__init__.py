"""Finding what is wrong with one behavior: `check_behavior` and `falsify`."""
