# Reads as "ids[0] name ids[1]": a cup is on a table.
string name
uint32[] ids
float32 score
