"""Compiled code. A network reaches it as two flat arrays, so each kernel compiles once for every model."""
