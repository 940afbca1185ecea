"""Seeded look-alikes of the multi-object data sets, with exact masks and properties."""
