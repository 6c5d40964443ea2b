"""What a run is to do: the request, its file, and the experiment that it resolves to."""
