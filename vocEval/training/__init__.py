"""Scoring inside a training loop."""
