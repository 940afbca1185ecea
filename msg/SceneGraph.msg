std_msgs/Header header       # the latest image's stamp; frame_id is empty if nothing is in 3D
uint32 epoch                 # ids hold within one epoch
bool fixed                   # the frame stands still
geometry_msgs/Pose observer  # the camera's optical frame
SceneNode[] nodes
Relation[] edges             # the hierarchy (contains), and the context's latest relations
Distribution look            # the kind of room that recent pictures suggest
