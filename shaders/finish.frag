// The last steps of a draft: smoothing edges, shading points by depth, and encoding linear light.

uniform sampler2D u_picture;
uniform vec2 u_pixel;

out vec4 o_color;

// Alpha counts too, so that an outline against a transparent background is found.
float brightness(vec2 place) {
    return dot(textureLod(u_picture, place, 0.0), vec4(0.25, 0.5, 0.1, 0.15));
}

// Softens stair steps by blending along each edge, found from the contrast around a pixel. Its cost does not grow with
// the model, as that of multisampling does on software GL. The idea is that of Lottes's FXAA (2009).
vec4 smoothed(vec2 here) {
    vec2 rising = u_pixel * 0.5;
    vec2 falling = vec2(rising.x, -rising.y);
    float change_rising = brightness(here + rising) - brightness(here - rising);
    float change_falling = brightness(here + falling) - brightness(here - falling);

    vec2 along = vec2(change_falling - change_rising, change_falling + change_rising);
    float contrast = length(along);
    vec2 reach = along / max(contrast, 1e-5) * u_pixel * smoothstep(0.02, 0.08, contrast);

    return (textureLod(u_picture, here + reach * 0.75, 0.0) + textureLod(u_picture, here - reach * 0.75, 0.0)) * 0.5;
}

// Darkens a point by how far it lies behind its neighbours: Boucheny's eye-dome lighting (2009).
float depth_shade() {
    const float STRENGTH = 0.09;
    const float DEEPEST_STEP = 14.0;

    ivec2 pixel = ivec2(gl_FragCoord.xy);
    if (!is_covered(pixel)) {
        return 1.0;
    }

    float depth = depth_at(pixel);
    float behind = 0.0;
    for (int side = 0; side < 4; side++) {
        float step = (depth - depth_at(pixel + AROUND[side] * u_reach)) / (pixel_size(depth) * float(u_reach));
        behind += clamp(step, 0.0, DEEPEST_STEP);
    }
    return exp(-STRENGTH * behind / 4.0);
}

void main() {
#ifdef SMOOTHS
    o_color = smoothed(gl_FragCoord.xy * u_pixel);
#else
    o_color = texelFetch(u_picture, ivec2(gl_FragCoord.xy), 0);
#endif
#ifdef LINEAR_SOURCE
    o_color = encoded(o_color);
#endif
#ifdef DEPTH_SHADING
    o_color.rgb *= depth_shade();
#endif
}
