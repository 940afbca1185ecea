# An object that should be at a place.
uint32 id   # in the scene graph
string label
float32 score
Box extent
