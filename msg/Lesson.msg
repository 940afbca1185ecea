# From the scene graph to perception, which alone has the pixels: cut out an example, or forget a name.
std_msgs/Header header  # of the image that has the slot; with a box, only the camera
uint64 serial           # comes back in the Example
string name
bool forget
uint16 slot             # or 0, with a box
float32[4] box          # x0, y0, x1, y1 in pixels of the newest image
