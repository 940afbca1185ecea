# Everything that the scene graph needs from one image.
std_msgs/Header header           # the image's
uint32 width
uint32 height
string model_id
Slot[] slots
Distribution look                # the kind of room that the picture alone suggests
float32[] descriptor             # a unit vector for the whole picture
uint32[4] closer_look            # x0, y0, x1, y1 of the part that got one; otherwise zeros
bool repeated                    # the same picture as the one before

float64[] intrinsics             # fx, fy, cx, cy, then the distortion; empty if not calibrated
bool fisheye

string frame                     # of all 3D values, z up; empty if there are none
bool fixed                       # frame stands still; otherwise it is the camera's, turned upright
geometry_msgs/Pose camera_pose   # in frame, at the stamp
bool has_correction
geometry_msgs/Pose correction    # of odometry's frame in frame; it jumps at a loop closure
Box floor
Box[] walls                      # each one's x axis points into the room

uint16 coarse_width
uint8[] coarse_owners            # the slot id of each coarse pixel, row by row
float32[] coarse_depth           # the nearest metres in each; 0 is unknown; empty without depth
