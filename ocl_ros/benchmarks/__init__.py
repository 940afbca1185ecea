"""Accuracy and speed, beside a peer in the same run."""
