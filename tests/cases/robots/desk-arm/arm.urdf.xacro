<?xml version="1.0"?>
<robot name="desk_arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="shell"><color rgba="0.88 0.89 0.9 1"/></material>
  <material name="motor"><color rgba="0.2 0.42 0.75 1"/></material>
  <material name="steel"><color rgba="0.3 0.32 0.35 1"/></material>

  <xacro:macro name="round" params="radius length xyz:='0 0 0' rpy:='0 0 0' paint">
    <visual>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><cylinder radius="${radius}" length="${length}"/></geometry>
      <material name="${paint}"/>
    </visual>
  </xacro:macro>

  <xacro:macro name="tube_inertia" params="mass radius length">
    <inertial>
      <origin xyz="0 0 ${length / 2}"/>
      <mass value="${mass}"/>
      <inertia ixx="${mass * (3 * radius**2 + length**2) / 12}" iyy="${mass * (3 * radius**2 + length**2) / 12}"
               izz="${mass * radius**2 / 2}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="segment" params="name joint parent height radius length mass">
    <link name="${name}">
      <xacro:round radius="${radius * 1.5}" length="${radius * 3}" rpy="${pi / 2} 0 0" paint="motor"/>
      <xacro:round radius="${radius}" length="${length}" xyz="0 0 ${length / 2}" paint="shell"/>
      <collision>
        <origin xyz="0 0 ${length / 2}"/>
        <geometry><capsule radius="${radius * 1.6}" length="${length}"/></geometry>
      </collision>
      <xacro:tube_inertia mass="${mass}" radius="${radius}" length="${length}"/>
    </link>
    <joint name="${joint}" type="revolute">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="0 0 ${height}"/>
      <axis xyz="0 1 0"/>
      <limit lower="${radians(-120)}" upper="${radians(120)}" effort="10" velocity="1"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="finger" params="name side">
    <link name="${name}">
      <visual>
        <origin xyz="0 ${side * 0.006} 0.035"/>
        <geometry><box size="0.025 0.012 0.07"/></geometry>
        <material name="steel"/>
      </visual>
    </link>
    <joint name="${name}" type="prismatic">
      <parent link="hand"/>
      <child link="${name}"/>
      <origin xyz="0 0 0.09"/>
      <axis xyz="0 ${side} 0"/>
      <limit lower="0" upper="0.02" effort="10" velocity="1"/>
      <xacro:if value="${side == -1}"><mimic joint="left_finger"/></xacro:if>
    </joint>
  </xacro:macro>

  <link name="base">
    <xacro:round radius="0.12" length="0.03" xyz="0 0 0.015" paint="steel"/>
    <xacro:tube_inertia mass="4" radius="0.12" length="0.03"/>
  </link>
  <link name="turret">
    <xacro:round radius="0.06" length="0.1" xyz="0 0 0.05" paint="shell"/>
    <xacro:tube_inertia mass="2" radius="0.06" length="0.1"/>
  </link>
  <joint name="waist" type="continuous">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0 0 0.03"/>
    <axis xyz="0 0 1"/>
  </joint>

  <xacro:segment name="upper_arm" joint="shoulder" parent="turret" height="0.13" radius="0.036" length="0.32" mass="1.5"/>
  <xacro:segment name="forearm" joint="elbow" parent="upper_arm" height="0.32" radius="0.03" length="0.28" mass="1"/>
  <xacro:segment name="hand" joint="wrist" parent="forearm" height="0.28" radius="0.026" length="0.09" mass="0.5"/>
  <xacro:finger name="left_finger" side="1"/>
  <xacro:finger name="right_finger" side="-1"/>
</robot>
