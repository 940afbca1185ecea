"""Frames to Slots."""
