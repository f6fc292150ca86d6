# Intel RealSense, from realsense-ros.
/**:
  ros__parameters:
    input_topic: /camera/camera/depth/image_rect_raw
    fov: full
