"""What crosses a stage."""
