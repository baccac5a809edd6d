// Shared by all shaders. Light is computed in linear values; a finished picture holds sRGB.

const float PI = 3.14159265;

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

float largest(vec3 color) {
    return max(color.r, max(color.g, color.b));
}

// The zero vector stays zero.
vec3 unit(vec3 vector) {
    return vector * inversesqrt(max(dot(vector, vector), 1e-36));
}

// A linear colour as the target blends it.
vec4 premultiplied(vec3 color, float alpha) {
#ifdef LINEAR_TARGET
    return vec4(min(color, 1.0) * alpha, alpha);
#else
    return vec4(srgb_from_linear(color) * alpha, alpha);
#endif
}

// From premultiplied linear light to premultiplied sRGB.
vec4 encoded(vec4 color) {
    return vec4(srgb_from_linear(color.rgb / max(color.a, 1e-6)) * color.a, color.a);
}

uniform float u_exposure;

// From light to a linear colour that a screen can show. The curve is Khronos's PBR Neutral.
vec3 tone_mapped(vec3 light) {
    vec3 color = light * u_exposure;

#ifdef NEUTRAL_TONE
    const float REFLECTANCE = 0.04;
    const float KNEE = 0.8 - REFLECTANCE;
    const float DESATURATION = 0.15;

    // Take away the grey that every non-metal reflects, so that base colours show as they are.
    float darkest = min(min(color.r, color.g), min(color.b, 2.0 * REFLECTANCE));
    color -= darkest - darkest * darkest / (4.0 * REFLECTANCE);

    // Above the knee, bend towards 1 and fade towards white.
    float peak = max(largest(color), KNEE);
    float new_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    float kept = 1.0 / (DESATURATION * (peak - new_peak) + 1.0);
    color = new_peak * mix(vec3(1.0), color / peak, kept);
#endif

    return min(color, 1.0);
}
