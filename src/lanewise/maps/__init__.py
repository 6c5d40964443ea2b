"""Roads: lanes, the graph that they form, and goals on it."""
