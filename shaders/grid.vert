// A square on the ground, from -1 to 1, as two triangles without a vertex buffer.

uniform mat4 u_clip_from_grid;

out vec2 v_place;

void main() {
    const vec2 CORNERS[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));
    v_place = CORNERS[gl_VertexID];
    gl_Position = u_clip_from_grid * vec4(v_place.x, 0.0, v_place.y, 1.0);
}
