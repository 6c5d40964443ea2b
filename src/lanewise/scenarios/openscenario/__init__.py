"""Reading OpenSCENARIO XML 1.0 to 1.3 into a script."""
