"""Arrays and networks in, figures out."""
