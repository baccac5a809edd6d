// Draws a line wherever faces meet at a sharp angle, or one surface ends before another.

// The normals of the faces, and their depths, at twice the picture's size.
uniform sampler2D u_picture;
uniform vec4 u_color;

out vec4 o_color;

vec3 normal_at(ivec2 pixel) {
    return texelFetch(u_picture, within(pixel), 0).xyz * 2.0 - 1.0;
}

// Whether an edge runs between the two neighbours on either side of a pixel.
bool has_edge(ivec2 pixel, ivec2 step) {
    const float SHARP_COSINE = 0.85;
    const float GAP_IN_PIXELS = 3.0;

    ivec2 before = pixel - step;
    ivec2 after = pixel + step;
    if (!is_covered(before) || !is_covered(after)) {
        return is_covered(before) || is_covered(after);
    }

    // A plane would have the mean of the two depths here.
    float depth = depth_at(pixel);
    float on_plane = view_depth(0.5 * (stored_depth(before) + stored_depth(after)));
    float gap = abs(depth - on_plane) * max(abs(normal_at(pixel).z), 0.2);

    return dot(normal_at(before), normal_at(after)) < SHARP_COSINE || gap > GAP_IN_PIXELS * pixel_size(depth);
}

void main() {
    float cover = 0.0;
    for (int part = 0; part < 4; part++) {
        ivec2 pixel = 2 * ivec2(gl_FragCoord.xy) + ivec2(part & 1, part >> 1);
        cover += has_edge(pixel, AROUND[0] * u_reach) || has_edge(pixel, AROUND[1] * u_reach) ? 0.25 : 0.0;
    }

    o_color = u_color * cover;
}
