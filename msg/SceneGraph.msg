std_msgs/Header header       # the latest image's stamp; frame_id is empty if nothing is in 3D
uint32 epoch                 # ids hold within one epoch
bool fixed                   # the frame stands still
geometry_msgs/Pose observer  # the camera's optical frame; its position is NaN if not known
SceneNode[] nodes            # the first is the room that the robot is in
Relation[] edges             # the hierarchy (contains), and the context's latest relations
Distribution look            # the kind of room that the pictures of the robot's room suggest
