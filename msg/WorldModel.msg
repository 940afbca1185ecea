# What the context expects perception to see.
std_msgs/Header header
uint32 epoch
builtin_interfaces/Time expiry   # none of this holds for a later image
Distribution labels              # above 0.5: likelier here than in other rooms
Expectation[] objects
bool has_look_at
geometry_msgs/Point look_at      # where a look would teach the most
