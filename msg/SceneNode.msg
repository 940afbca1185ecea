uint32 id
string kind                        # room, region, group, object or part
string label
float32 score
Distribution raw                   # over labels, from images alone
Distribution primed                # given the world model
Box extent
float32 heading                    # the way a seated person would face; NaN if not known
float32 uncertainty                # of the position, in metres; NaN if not known
builtin_interfaces/Time last_seen
bool in_view
float32[4] box                     # in the latest image, if it is in view
uint16 slot                        # likewise; otherwise 0
Distribution look                  # a room's: the kind that its pictures suggest
float32[] descriptor               # a room's: the mean of its pictures' descriptors
