// glTF's BRDF, and the light of the environment with nothing in its way. render/frame.rs sets the uniforms.

uniform float u_is_perspective;
uniform mat3 u_environment_from_view;

// The light on a matte white surface, as factors of 1, x, y, z, xx, yy, xy, xz and yz of its normal.
uniform vec3 u_irradiance[9];

// The environment without its sun, blurred for a rising roughness in each level.
uniform samplerCube u_reflections;
const float ROUGHEST_LEVEL = 5.0;

// By the cosine to the eye and the roughness: what a lobe reflects, as factors of its two reflectances.
uniform sampler2D u_lobe_albedo;

// The direction of the sun, with how far it widens a lobe.
uniform vec4 u_sun;
uniform vec3 u_sun_power;

// A point of a surface, as light meets it.
struct Surface {
    vec3 normal;
    vec3 to_eye;
    vec3 diffuse;
    // The reflectance straight on, and at a grazing angle.
    vec3 f0;
    float f90;
    float roughness;
};

vec3 to_eye_from(vec3 position) {
    return normalize(mix(vec3(0.0, 0.0, 1.0), -position, u_is_perspective));
}

float facing_of(Surface surface) {
    return clamp(dot(surface.normal, surface.to_eye), 1e-3, 1.0);
}

float squared_alpha(float roughness) {
    float alpha = roughness * roughness;
    return alpha * alpha;
}

float ggx(float cosine, float alpha2) {
    float root = cosine * cosine * (alpha2 - 1.0) + 1.0;
    return alpha2 / max(PI * root * root, 1e-20);
}

// The specular BRDF times the cosine. A light that has a size adds `spread` to the lobe's squared alpha.
vec3 highlight(Surface surface, vec3 to_light, float spread) {
    float alpha2 = squared_alpha(surface.roughness);
    float lit = max(dot(surface.normal, to_light), 0.0);
    float seen = facing_of(surface);
    vec3 halfway = unit(to_light + surface.to_eye);

    float distribution = ggx(dot(surface.normal, halfway), min(alpha2 + spread, 1.0));
    float masking = lit * sqrt(mix(seen * seen, 1.0, alpha2)) + seen * sqrt(mix(lit * lit, 1.0, alpha2));

    float grazing = clamp(1.0 - dot(halfway, to_light), 0.0, 1.0);
    float grazing2 = grazing * grazing;
    vec3 fresnel = mix(surface.f0, vec3(surface.f90), grazing2 * grazing2 * grazing);

    return fresnel * (distribution * lit * 0.5 / max(masking, 1e-6));
}

vec3 irradiance(vec3 n) {
    vec3 sum = u_irradiance[0] + u_irradiance[3] * n.z;
    sum += (u_irradiance[1] + u_irradiance[4] * n.x + u_irradiance[6] * n.y + u_irradiance[7] * n.z) * n.x;
    sum += (u_irradiance[2] + u_irradiance[5] * n.y + u_irradiance[8] * n.z) * n.y;
    return max(sum, 0.0);
}

// The share of an even light that the specular lobe sends to the eye.
vec3 specular_albedo(Surface surface) {
#ifdef REFLECTS
    vec2 size = vec2(textureSize(u_lobe_albedo, 0));
    vec2 place = (vec2(sqrt(facing_of(surface)), surface.roughness) * (size - 1.0) + 0.5) / size;
    vec2 factors = textureLod(u_lobe_albedo, place, 0.0).xy;
    return surface.f0 * factors.x + surface.f90 * factors.y;
#else
    return surface.f0 * (1.15 - 0.7 * surface.roughness * surface.roughness);
#endif
}

// The environment as the specular lobe sees it (Karis's split sum, 2013).
vec3 reflection(Surface surface) {
#ifdef REFLECTS
    // A rough lobe leans from the mirror direction towards the normal.
    vec3 mirrored = reflect(-surface.to_eye, surface.normal);
    vec3 direction = mix(mirrored, surface.normal, surface.roughness * surface.roughness);
    return textureLod(u_reflections, u_environment_from_view * direction, surface.roughness * ROUGHEST_LEVEL).rgb;
#else
    return irradiance(surface.normal);
#endif
}
