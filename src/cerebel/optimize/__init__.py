"""Population optimisers."""
