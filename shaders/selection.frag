// Draws a line around the selection, from a picture of that alone.

uniform sampler2D u_picture;
uniform vec2 u_pixel;
uniform float u_width;
uniform vec4 u_color;

out vec4 o_color;

float cover_at(vec2 offset) {
    return textureLod(u_picture, (gl_FragCoord.xy + offset) * u_pixel, 0.0).a;
}

void main() {
    // Each sample lies between four pixels, so four of them see all around.
    vec2 rising = vec2(u_width - 0.5);
    vec2 falling = vec2(rising.x, -rising.y);
    float around = cover_at(rising) + cover_at(-rising) + cover_at(falling) + cover_at(-falling);

    o_color = u_color * (min(around, 1.0) * (1.0 - cover_at(vec2(0.0))));
}
