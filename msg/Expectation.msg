# An object that should be at a place.
uint32 id   # in the scene graph; 0 for one that seems to be missing from it
string label
float32 score
Box extent
