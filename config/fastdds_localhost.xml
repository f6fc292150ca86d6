<?xml version="1.0" encoding="UTF-8"?>
<!-- fastdds.xml without UDP, for ROS_LOCALHOST_ONLY=1: ROS then adds a loopback transport of its own. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shm</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="depth_inpaint" is_default_profile="true">
    <rtps>
      <!-- If the default five are missed, peers find the node only three seconds later. -->
      <builtin>
        <discovery_config>
          <initialAnnouncements>
            <count>20</count>
          </initialAnnouncements>
        </discovery_config>
      </builtin>
      <userTransports>
        <transport_id>shm</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
