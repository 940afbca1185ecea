# One thing in one image.
uint16 id             # its value in slot_image, from 1
uint32 track          # stays the same from frame to frame
string origin         # why it is reported: image, track, expectation or detector
float32[4] box        # x0, y0, x1, y1 in pixels
Distribution raw      # from the image alone; what is left over is the chance of no object
Distribution primed   # given the world model
float32[] latent      # a unit vector, comparable within one model_id
Box extent            # of the points
float32[] points      # x, y, z, x, ... on its surface; empty if it was not placed
float32 error         # of the points, in metres
bool measured         # the points come from depth, not from the floor or from parallax
uint16 piece_of       # if not 0, the world model takes it for a part of that slot, which has its pixels
string taught         # the name that it was taught under, if any; it then leads raw and primed,
float32 taught_score  # with this chance, and the built-in labels share the rest
