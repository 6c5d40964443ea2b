"""What all parts of the package use: the core, checks of arguments, and options."""
