"""The generated problems of the Relation Network paper (Santoro et al., 2017)."""
