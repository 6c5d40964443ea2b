"""ASAM OpenDRIVE 1.2 to 1.8."""
