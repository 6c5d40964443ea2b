"""From lanes as a file describes them to a map whose lanes and links can all be driven."""
