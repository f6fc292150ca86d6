"""The node, the replay camera and their helpers: the only importers of rclpy."""
