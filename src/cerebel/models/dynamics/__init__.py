"""Dynamic models: a stable linear backbone plus bounded corrections, trained on free-run error."""
