"""Whether a benchmark's results are worse than an earlier one's."""
