"""The torch modules that trainers share."""
