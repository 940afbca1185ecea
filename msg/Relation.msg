# Reads as "ids[0] name ids[1]": a cup is on a table. `between` has three ids, and a change has one.
string name
uint32[] ids
float32 score
string viewpoint   # of left_of, right_of, in_front_of and behind: "robot", or "anchor" for ids[1]'s own
