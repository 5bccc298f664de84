"""The types and the plumbing that every other part uses."""
