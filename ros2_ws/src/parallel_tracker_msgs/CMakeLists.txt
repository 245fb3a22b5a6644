cmake_minimum_required(VERSION 3.16)
project(parallel_tracker_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Target.msg
  msg/TargetEvent.msg
  msg/TrackedBox.msg
  msg/TrackedBoxes.msg
  srv/PickTarget.srv
  srv/RemoveTarget.srv
  srv/SetTarget.srv
  DEPENDENCIES sensor_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
