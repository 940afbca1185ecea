"""The experiments of the Relation Network paper: a recipe for each, and their files."""
