"""The six stages as plain functions: extract, filter, cluster, evolve, validate, export."""
