# Perception's answer to a Lesson. Each node that hears it keeps it, so that other machines learn too.
std_msgs/Header header  # of the image that it was cut from
uint64 serial           # the Lesson's
string name
string refusal          # why there is no example; otherwise empty
uint16 width
uint8[] bgr             # the thing and its surroundings, row by row
uint8[] mask            # 255 on the thing, and 0 round it
