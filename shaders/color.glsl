// Shared by all shaders. Light is computed in linear values; the framebuffer holds sRGB.

vec3 linear_from_srgb(vec3 color) {
    return mix(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, lessThanEqual(color, vec3(0.04045)));
}

// A fit in square roots, within half a step of 255: on software GL, pow() would be the dearest part of a pixel.
vec3 srgb_from_linear(vec3 color) {
    color = clamp(color, 0.0, 1.0);
    vec3 root2 = sqrt(color);
    vec3 root4 = sqrt(root2);
    vec3 curve = 0.662002687 * root2 + 0.684122060 * root4 - 0.323583601 * sqrt(root4) - 0.0225411470 * color;
    return mix(curve, color * 12.92, lessThanEqual(color, vec3(0.0031308)));
}
