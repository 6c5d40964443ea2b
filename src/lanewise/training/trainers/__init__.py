"""One algorithm a file. All but the settings import torch."""
