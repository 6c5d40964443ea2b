"""The agent file and its policy in NumPy: all that driving needs, without torch."""
