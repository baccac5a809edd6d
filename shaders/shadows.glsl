// The lights of one pass of refinement, each with its shadow map. render/refine/shadows.rs sets the uniforms.

#define LIGHTS 16
const float TILES_ACROSS = 4.0;

uniform sampler2DShadow u_shadow_maps;

// For each light: the rows that lead from view space into its map.
uniform vec4 u_shadow_rows[3 * LIGHTS];

// Its direction, and how far a point is lifted off its face so that the face does not shadow it.
uniform vec4 u_light_directions[LIGHTS];

// Its power and its solid angle. The solid angle is 0 for a part of the sun.
uniform vec4 u_light_powers[LIGHTS];

// How much of a light reaches a point on a face.
float visibility(int light, vec3 position, vec3 face) {
    vec4 lifted = vec4(position + face * u_light_directions[light].w, 1.0);
    vec3 place = lifted * mat3x4(u_shadow_rows[3 * light], u_shadow_rows[3 * light + 1], u_shadow_rows[3 * light + 2]);

    // A map has an empty rim, which stands for all that lies beyond it.
    vec2 tile = vec2(light & 3, light >> 2);
    vec2 in_atlas = (tile + clamp(place.xy, 0.002, 0.998)) / TILES_ACROSS;
    return textureLod(u_shadow_maps, vec3(in_atlas, min(place.z, 0.9999)), 0.0);
}
