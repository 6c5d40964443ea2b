"""Networks and their training. Only the training imports torch."""
