"""Networks in integer arithmetic."""
