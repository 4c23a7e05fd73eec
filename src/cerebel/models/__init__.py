"""Estimators and dynamic models."""
