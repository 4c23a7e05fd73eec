"""Closed-loop simulation, control laws and tuning."""
