"""Scores, the verdict, and advice on levels."""
