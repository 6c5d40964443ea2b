"""Summing up episodes, with confidence intervals and paired tests."""
