// Makes the refined picture: the background, the shadow on the ground, the lit surfaces, and all else over them.

// The light that the model gives to itself, the same everywhere (Cohen et al., 1988).
uniform vec3 u_bounce;

// One over the share of the passes that is done, for the lit surfaces and for the layer over them.
uniform vec2 u_completion;
uniform sampler2D u_layer;

uniform sampler2D u_ground;
uniform mat4 u_ground_from_view;

// The picture fades from the draft while it is refined.
uniform sampler2D u_draft;
uniform float u_fade;

out vec4 o_color;

#ifdef GROUND
float ground_shadow() {
    const float DARKEST = 0.8;

    vec2 across = across_view();
    vec3 origin = (u_ground_from_view * vec4(across * (1.0 - u_is_perspective), 0.0, 1.0)).xyz;
    vec3 direction = (u_ground_from_view * vec4(across * u_is_perspective, -1.0, 0.0)).xyz;
    if (direction.y >= 0.0 || origin.y * u_is_perspective < 0.0) {
        return 0.0;
    }

    vec2 place = (origin - direction * (origin.y / direction.y)).xz;
    vec4 sums = textureLod(u_ground, place * 0.5 + 0.5, 0.0);
    vec2 hidden = sums.xz / max(sums.yw, 1e-6);

    return DARKEST * mix(hidden.x, hidden.y, 0.5) * (1.0 - smoothstep(0.35, 1.0, length(place)));
}
#endif

vec4 over(vec4 front, vec4 back) {
    return front + back * (1.0 - front.a);
}

void main() {
    ivec2 place = ivec2(gl_FragCoord.xy);
    vec4 color = background();

#ifdef GROUND
    color = over(vec4(0.0, 0.0, 0.0, ground_shadow()), color);
#endif

    Pixel pixel = pixel_at(place);
    vec3 surface = tone_mapped(pixel.direct + pixel.hidden_albedo * u_bounce);
    color = over(vec4(surface, 1.0) * min(pixel.coverage * u_completion.x, 1.0), color);

#ifdef LAYER
    color = over(texelFetch(u_layer, place, 0) * u_completion.y, color);
#endif

    o_color = mix(texelFetch(u_draft, place, 0), encoded(color), u_fade);
}
