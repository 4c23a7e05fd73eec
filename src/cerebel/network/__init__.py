"""The one representation of every fitted model."""
