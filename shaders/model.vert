// Places a vertex in view space, where the pivot lies at depth 1. render/shaders.rs prepends the #defines.

layout(location = 0) in vec3 a_position;
layout(location = 1) in vec3 a_normal;
layout(location = 2) in vec4 a_color;
layout(location = 3) in vec4 a_tangent;

#ifdef SKINNED
// One `VertexWeights` of render/skin.rs.
layout(location = 4) in vec4 a_joints[2];
layout(location = 6) in vec4 a_weights[2];
uniform sampler2D u_joints;
#else
// One `InstanceRow` of render/layer.rs: the rows of the instance's matrix, and its tint.
layout(location = 4) in vec4 a_row_x;
layout(location = 5) in vec4 a_row_y;
layout(location = 6) in vec4 a_row_z;
layout(location = 7) in vec4 a_tint;
#endif

// The texcoord sets that this draw's maps use.
#if TEXCOORD_SLOTS > 0
layout(location = 8) in vec2 a_texcoords[TEXCOORD_SLOTS];
out vec2 v_texcoords[TEXCOORD_SLOTS];
#endif

// A point near the camera. Subtracting it first keeps far-off coordinates from shaking.
uniform vec3 u_anchor;
uniform mat4 u_view_from_anchored;
uniform mat3 u_normal_matrix;
uniform mat3 u_tangent_matrix;
uniform float u_handedness;
uniform mat4 u_clip_from_view;
uniform vec4 u_section;

// A point's least size in pixels, and its size at depth 1 if it has one in the world.
uniform vec2 u_point_size;

uniform vec4 u_color;
uniform vec4 u_tint;
uniform vec3 u_selected_tint;

#ifdef SURFACE
out vec3 v_position;
#endif
#ifdef NORMALS
out vec3 v_normal;
#endif
#ifdef TANGENTS
out vec4 v_tangent;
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

// The vertex in the space of its batch.
struct Vertex {
    vec3 position;
    vec3 normal;
    vec3 tangent;
    float handedness;
    vec4 tint;
};

// The vertex under a matrix, given by its top three rows.
Vertex moved_vertex(mat3x4 matrix, vec4 tint) {
    // Divided by their size, so that the products below neither overflow nor vanish.
    vec3 sizes = abs(matrix[0].xyz) + abs(matrix[1].xyz) + abs(matrix[2].xyz);
    mat3 rows = mat3(matrix) / max(sizes.x + sizes.y + sizes.z, 1e-30);
    mat3 cofactors = mat3(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1]));
    float handedness = dot(rows[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;

    vec3 position = vec4(a_position, 1.0) * matrix;
    return Vertex(position, a_normal * cofactors * handedness, a_tangent.xyz * rows, handedness, tint);
}

#ifdef SKINNED
mat3x4 blended_matrix() {
    mat4x3 sum = mat4x3(0.0);
    for (int set = 0; set < 2; set++) {
        for (int slot = 0; slot < 4; slot++) {
            float weight = a_weights[set][slot];
            if (weight == 0.0) {
                continue;
            }

            int joint = int(a_joints[set][slot]);
            for (int column = 0; column < 4; column++) {
                sum[column] += texelFetch(u_joints, ivec2(column, joint), 0).xyz * weight;
            }
        }
    }
    return transpose(sum);
}
#endif

Vertex placed_vertex() {
#if defined(SKINNED)
    // A skin that mirrors does not swap the sides of its faces.
    Vertex vertex = moved_vertex(blended_matrix(), u_tint);
    vertex.handedness = 1.0;
    return vertex;
#elif defined(INSTANCED)
    return moved_vertex(mat3x4(a_row_x, a_row_y, a_row_z), a_tint);
#else
    return Vertex(a_position, a_normal, a_tangent.xyz, 1.0, u_tint);
#endif
}

vec4 vertex_color() {
    vec4 own = vec4(linear_from_srgb(a_color.rgb), a_color.a);
#ifdef MULTIPLIES
    own *= u_color;
#else
    own.a = u_color.a;
#endif

    return a_color == vec4(0.0) ? u_color : own;
}

void main() {
    Vertex vertex = placed_vertex();
    vec4 seen = u_view_from_anchored * vec4(vertex.position - u_anchor, 1.0);
    gl_Position = u_clip_from_view * seen;

#ifdef ONLY_SELECTED
    if (distance(vertex.tint.rgb, u_selected_tint) > 0.01) {
        gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
    }
#endif
#ifdef POINTS
    const float LARGEST_POINT = 60.0;
    gl_PointSize = max(u_point_size.x, min(u_point_size.y / gl_Position.w, LARGEST_POINT));
#endif
#ifdef SECTION
    gl_ClipDistance[0] = dot(u_section, seen);
#endif

#ifdef SURFACE
    v_position = seen.xyz;
#endif
#ifdef NORMALS
    v_normal = unit(u_normal_matrix * vertex.normal);
#endif
#ifdef TANGENTS
    v_tangent = vec4(unit(u_tangent_matrix * vertex.tangent), a_tangent.w * vertex.handedness * u_handedness);
#endif
#if TEXCOORD_SLOTS > 0
    for (int slot = 0; slot < TEXCOORD_SLOTS; slot++) {
        v_texcoords[slot] = a_texcoords[slot];
    }
#endif
#ifdef COLORS
    v_color = vertex_color();
#endif
#ifdef TINTED
    v_tint = vertex.tint;
#endif
#ifdef SIDED
    v_handedness = vertex.handedness * u_handedness;
#endif
}
