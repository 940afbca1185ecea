"""Simulated rooms with exact ground truth."""
