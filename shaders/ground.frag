// Adds the shadows of one pass to a picture of the ground from above.

uniform mat4 u_view_from_ground;
uniform float u_ground_pixels;

// The power of each light that is a part of the sun.
uniform float u_sun_share;

// The light that the model keeps off and all the light; the sky that it hides and all the sky.
out vec4 o_sums;

void main() {
    vec2 place = 2.0 * gl_FragCoord.xy / u_ground_pixels - 1.0;
    vec3 position = (u_view_from_ground * vec4(place.x, 0.0, place.y, 1.0)).xyz;
    vec3 up = unit(u_view_from_ground[1].xyz);

    o_sums = vec4(0.0);
    for (int light = 0; light < LIGHTS; light++) {
        float cosine = max(dot(up, u_light_directions[light].xyz), 0.0);
        float solid_angle = u_light_powers[light].a;
        float power = solid_angle == 0.0 ? u_sun_share : u_light_powers[light].g;

        vec2 hidden_and_all = vec2(1.0 - visibility(light, position, vec3(0.0)), 1.0) * cosine;
        o_sums += vec4(hidden_and_all * power, hidden_and_all * solid_angle);
    }
}
