std_msgs/Header header   # that of the scene graph that it describes
uint32 epoch
string label             # the likeliest kind of room
float32 score
Distribution rooms
string[] evidence        # what spoke most for it
