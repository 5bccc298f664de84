"""A sweep: its jobs side by side, and the one to take."""
