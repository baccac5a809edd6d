<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="model/obj">
    <comment>Wavefront OBJ model</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.obj" weight="60"/>
  </mime-type>
  <mime-type type="model/vnd.collada+xml">
    <comment>COLLADA model</comment>
    <sub-class-of type="application/xml"/>
    <glob pattern="*.dae" weight="60"/>
  </mime-type>
  <mime-type type="application/x-collada-zae">
    <comment>Zipped COLLADA model</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.zae" weight="60"/>
  </mime-type>
  <mime-type type="application/vnd.google-earth.kmz">
    <sub-class-of type="application/zip"/>
    <glob pattern="*.kmz"/>
  </mime-type>
  <mime-type type="model/stl">
    <comment>STL model</comment>
    <glob pattern="*.stl" weight="60"/>
  </mime-type>
  <mime-type type="model/x-ply">
    <comment>PLY model</comment>
    <glob pattern="*.ply" weight="60"/>
  </mime-type>
  <mime-type type="model/gltf+json">
    <comment>glTF model</comment>
    <sub-class-of type="application/json"/>
    <glob pattern="*.gltf" weight="60"/>
  </mime-type>
  <mime-type type="model/gltf-binary">
    <comment>Binary glTF model</comment>
    <glob pattern="*.glb" weight="60"/>
  </mime-type>
  <mime-type type="model/x-vrm">
    <comment>VRM avatar</comment>
    <sub-class-of type="model/gltf-binary"/>
    <glob pattern="*.vrm" weight="60"/>
  </mime-type>
  <mime-type type="application/x-fbx">
    <comment>FBX model</comment>
    <magic priority="60">
      <match type="string" offset="0" value="Kaydara FBX Binary"/>
    </magic>
    <glob pattern="*.fbx" weight="60"/>
  </mime-type>
  <mime-type type="model/3mf">
    <comment>3MF model</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.3mf" weight="60"/>
  </mime-type>
  <mime-type type="model/x-urdf+xml">
    <comment>URDF robot</comment>
    <sub-class-of type="application/xml"/>
    <glob pattern="*.urdf" weight="60"/>
  </mime-type>
  <mime-type type="model/x-xacro+xml">
    <comment>xacro robot</comment>
    <sub-class-of type="application/xml"/>
    <glob pattern="*.xacro" weight="60"/>
  </mime-type>
  <!-- Chemists use .sdf too, so it has the usual weight and the content decides. -->
  <mime-type type="model/x-sdformat+xml">
    <comment>SDF robot or world</comment>
    <sub-class-of type="application/xml"/>
    <magic priority="60">
      <match type="string" offset="0:2048" value="&lt;sdf version"/>
    </magic>
    <glob pattern="*.sdf"/>
    <glob pattern="*.world"/>
  </mime-type>
</mime-info>
