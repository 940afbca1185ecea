"""Visual concepts, their dimensions of change, and learning from one example."""
