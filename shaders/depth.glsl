// Reads a depth buffer around a pixel.

uniform sampler2D u_depth;
uniform mat4 u_view_from_clip;
uniform float u_is_perspective;
uniform vec4 u_view_from_pixel;

// How many pixels away a neighbour is.
uniform int u_reach;

const ivec2 AROUND[4] = ivec2[](ivec2(1, 0), ivec2(0, 1), ivec2(-1, 0), ivec2(0, -1));

ivec2 within(ivec2 pixel) {
    return clamp(pixel, ivec2(0), textureSize(u_depth, 0) - 1);
}

// As the buffer holds it. On a plane it changes evenly from pixel to pixel.
float stored_depth(ivec2 pixel) {
    return texelFetch(u_depth, within(pixel), 0).r;
}

bool is_covered(ivec2 pixel) {
    return stored_depth(pixel) < 1.0;
}

float view_depth(float stored) {
    vec4 position = u_view_from_clip * vec4(0.0, 0.0, 2.0 * stored - 1.0, 1.0);
    return -position.z / position.w;
}

float depth_at(ivec2 pixel) {
    return view_depth(stored_depth(pixel));
}

float pixel_size(float depth) {
    return u_view_from_pixel.y * mix(1.0, depth, u_is_perspective);
}
