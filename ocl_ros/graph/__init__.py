"""Slots to a SceneGraph."""
