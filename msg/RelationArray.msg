std_msgs/Header header   # that of the scene graph that they describe
uint32 epoch
Relation[] relations
