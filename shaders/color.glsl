// Shared by all shaders. Light is computed in linear values; the framebuffer holds sRGB.

vec3 linear_from_srgb(vec3 color) {
    return mix(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, lessThanEqual(color, vec3(0.04045)));
}

// A fit in square roots, within a hundredth of a step of 255: on software GL, pow() would be the dearest part of a pixel.
vec3 srgb_from_linear(vec3 color) {
    color = clamp(color, 0.0, 1.0);
    vec3 root2 = sqrt(color);
    vec3 root4 = sqrt(root2);
    vec3 curve = root2 * (1.12268955 - 0.33550928 * root4) + 0.19613251 * root4 + 0.08133263 * color - 0.06461105;
    return mix(curve, color * 12.92, lessThanEqual(color, vec3(0.0031308)));
}
