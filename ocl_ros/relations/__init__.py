"""How the objects of a scene relate."""
