cmake_minimum_required(VERSION 3.20)
project(ocl_ros)

foreach(package ament_cmake ament_cmake_python rosidl_default_generators
                builtin_interfaces geometry_msgs std_msgs)
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

# rosidl has made a Python package of this name already, so ours is laid over it. An editable pip
# install leaves its own generated modules in the source tree: those must not come along.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ocl_ros/ DESTINATION "${python_dir}/${PROJECT_NAME}"
  PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE PATTERN "*.so" EXCLUDE
  PATTERN "*/ocl_ros/msg/*" EXCLUDE PATTERN "*/ocl_ros/srv/*" EXCLUDE)
# `ocl run --record` describes its messages from these, with no need of ROS.
foreach(folder msg compat/vision_msgs/msg)
  install(DIRECTORY ${folder}/ DESTINATION "${python_dir}/${PROJECT_NAME}/definitions/${folder}")
endforeach()
install(PROGRAMS scripts/ocl scripts/perception scripts/scene_graph scripts/context
  DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME})

ament_export_dependencies(rosidl_default_runtime)
ament_package()
