# Every parameter of the three nodes, at its default. Copy this, and pass the copy as params_file.
# Those marked live can be set while the node runs; the others are read when it is configured.

/**/perception:
  ros__parameters:
    # Whose default topics to use. (auto, realsense, zed, oak, orbbec, usb_cam)
    camera: "auto"
    # The colour images. Empty finds them.
    color_topic: ""
    # The depth images. Empty finds them; `none` uses no depth.
    depth_topic: ""
    # The colour camera's calibration. Empty finds it.
    info_topic: ""
    # The fixed frame, z up. Empty takes map, world or odom; `none` uses no poses.
    world_frame: ""
    # Of the images' frame. auto takes it as optical, unless TF has an optical frame under it. (auto, optical, x_forward)
    camera_axes: "auto"
    # Your own detector's Detection2DArray, to seed slots from.
    detector_topic: ""
    # Where the network runs. (auto, cpu, cuda)
    device: "auto"
    # Speed against accuracy. (fast, default, accurate)
    preset: "default"
    # A file from `ocl train`. Empty uses the shipped head.
    model: ""
    # The most cores to keep busy. 0 gives the network up to four. (0 to 256)
    threads: 0
    # The least score of a new slot. (0 to 1; live)
    min_score: 0.3
    # Let the world model's expectations in. (live)
    priming: true
    # The most frames, as a share, that get a closer look. (0 to 1; live)
    closer_looks: 0.1
    # The most live frames a second. 0 sets no limit. (0 to 1000; live)
    max_rate: 0.0
    # How taught objects are recognised. (concepts, parts, mean, none)
    teaching: "parts"

/**/scene_graph:
  ros__parameters:
    # Scene graphs a second, in the data's time. (0.1 to 30)
    rate: 2.0
    # An object's least mean score, over the frames that could show it. (0 to 1)
    min_confidence: 0.3
    # Where maps are saved and loaded. Empty is OCL_HOME/scenes.
    folder: ""
    # Seconds between autosaves. 0 neither saves nor restores. (0 to 86400)
    autosave: 10.0

/**/context:
  ros__parameters:
    # A file of remembered rooms. Empty uses the shipped one.
    memory: ""
    # Seconds for which an expectation holds. (0.1 to 600)
    expiry: 3.0
    # A YAML file of your own pyactr productions.
    productions: ""
    # ACT-R's activation noise, s. (0 to 2)
    noise: 0.0
