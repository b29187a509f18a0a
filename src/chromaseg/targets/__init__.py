"""What to look for: the target, its configuration and file, the built-ins and color names."""
