// Places a vertex in view space, where the pivot lies at depth 1. render/shaders.rs prepends the #defines.

layout(location = 0) in vec3 a_position;
layout(location = 1) in vec3 a_normal;
layout(location = 2) in vec2 a_texcoord;
layout(location = 3) in vec4 a_color;
// One `Row` of render/layer.rs: the rows of the instance's matrix, and its tint.
layout(location = 4) in vec4 a_row_x;
layout(location = 5) in vec4 a_row_y;
layout(location = 6) in vec4 a_row_z;
layout(location = 7) in vec4 a_tint;

// A point near the camera. Subtracting it first keeps far-off coordinates from shaking.
uniform vec3 u_anchor;
uniform mat4 u_view_from_anchored;
uniform mat3 u_normal_matrix;
uniform float u_handedness;
uniform mat4 u_clip_from_view;
uniform vec4 u_section;
uniform float u_point_size;
uniform vec4 u_color;
uniform vec4 u_tint;

#ifdef SURFACE
out vec3 v_position;
#endif
#ifdef NORMALS
out vec3 v_normal;
#endif
#ifdef TEXCOORDS
out vec2 v_texcoord;
#endif
#ifdef COLORS
out vec4 v_color;
#endif
#ifdef TINTED
flat out vec4 v_tint;
#endif
#ifdef SIDED
flat out float v_handedness;
#endif

void main() {
    vec3 position = a_position;
    vec3 normal = a_normal;
    float handedness = 1.0;
    vec4 tint = u_tint;
#ifdef INSTANCED
    position = vec4(a_position, 1.0) * mat3x4(a_row_x, a_row_y, a_row_z);
    // Divided by their size, so that the products below neither overflow nor vanish.
    vec3 sizes = abs(a_row_x.xyz) + abs(a_row_y.xyz) + abs(a_row_z.xyz);
    mat3 rows = mat3(a_row_x.xyz, a_row_y.xyz, a_row_z.xyz) / max(sizes.x + sizes.y + sizes.z, 1e-30);
    mat3 cofactors = mat3(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1]));
    handedness = dot(rows[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;
    normal = a_normal * cofactors * handedness;
    tint = a_tint;
#endif
    vec4 seen = u_view_from_anchored * vec4(position - u_anchor, 1.0);
    gl_Position = u_clip_from_view * seen;
#ifdef POINTS
    gl_PointSize = u_point_size;
#endif
#ifdef SECTION
    gl_ClipDistance[0] = dot(u_section, seen);
#endif
#ifdef SURFACE
    v_position = seen.xyz;
#endif
#ifdef NORMALS
    normal = u_normal_matrix * normal;
    v_normal = normal * inversesqrt(max(dot(normal, normal), 1e-30));
#endif
#ifdef TEXCOORDS
    v_texcoord = a_texcoord;
#endif
#ifdef COLORS
    vec4 own = vec4(linear_from_srgb(a_color.rgb), a_color.a);
  #ifdef MULTIPLIES
    own *= u_color;
  #else
    own.a = u_color.a;
  #endif
    v_color = a_color == vec4(0.0) ? u_color : own;
#endif
#ifdef TINTED
    v_tint = tint;
#endif
#ifdef SIDED
    v_handedness = handedness * u_handedness;
#endif
}
