"""Control laws. Each function here builds a ``Controller`` for any plant that fits the law."""
