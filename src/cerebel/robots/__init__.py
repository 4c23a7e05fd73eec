"""The five published robots."""
