"""One native call on arrays in memory, and what it needs around it."""
