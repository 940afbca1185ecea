std_msgs/Header header       # that of the scene graph that they describe
uint32 epoch
geometry_msgs/Pose observer  # the robot's viewpoint: the camera's optical frame
Relation[] relations
