"""From a log to ranked, validated models."""
