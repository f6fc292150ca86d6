# A Gazebo RGB-D camera through ros_gz_bridge. The topic follows the sensor's own in your world.
/**:
  ros__parameters:
    input_topic: /camera/depth_image
    fov: full
