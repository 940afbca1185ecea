std_msgs/Header header   # that of the scene graph that it describes
uint32 epoch
string label             # the likeliest kind for the room that the robot is in
float32 score
Distribution rooms
string[] evidence        # what spoke most for it
string[] remembered      # the rooms in memory that had most say, as "kind: name"
uint32 room              # its id in the scene graph
uint32[] other_rooms     # the ids of the rooms that the robot has left
Distribution[] other_kinds
