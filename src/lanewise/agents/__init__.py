"""Networks, their training, and the agent file. Only the training imports torch."""
