// What lies behind the model: a colour, or the environment.

uniform vec4 u_background;
uniform sampler2D u_backdrop;

// From a pixel to view space at depth 1: a scale and an offset.
uniform vec4 u_view_from_pixel;

vec2 across_view() {
    return gl_FragCoord.xy * u_view_from_pixel.xy + u_view_from_pixel.zw;
}

// Linear and premultiplied.
vec4 background() {
#ifdef BACKDROP
    vec3 direction = unit(u_environment_from_view * vec3(across_view(), -1.0));
    vec2 place = vec2(0.5 + atan(direction.x, -direction.z) / (2.0 * PI), acos(clamp(direction.y, -1.0, 1.0)) / PI);
    return vec4(tone_mapped(textureLod(u_backdrop, place, 0.0).rgb), 1.0);
#else
    return u_background;
#endif
}
