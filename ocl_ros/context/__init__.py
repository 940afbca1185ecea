"""A SceneGraph to a WorldModel, by ACT-R."""
