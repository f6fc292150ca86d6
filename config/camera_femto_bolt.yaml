# Orbbec Femto Bolt, from OrbbecSDK_ROS2.
/**:
  ros__parameters:
    input_topic: /camera/depth/image_raw
    fov: full
