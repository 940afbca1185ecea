# An upright box, in metres. All zeros means that it is not known.
geometry_msgs/Pose pose
geometry_msgs/Vector3 size
