// Softens stair steps by blending along each edge, found from the contrast around a pixel. Its cost does not grow with
// the model, as that of multisampling does on software GL. The idea is that of Lottes's FXAA (2009).

uniform sampler2D u_picture;
uniform vec2 u_pixel;

out vec4 o_color;

// Alpha counts too, so that an outline against a transparent background is found.
float brightness(vec2 place) {
    return dot(textureLod(u_picture, place, 0.0), vec4(0.25, 0.5, 0.1, 0.15));
}

void main() {
    vec2 here = gl_FragCoord.xy * u_pixel;
    vec2 rising = u_pixel * 0.5;
    vec2 falling = vec2(rising.x, -rising.y);
    float change_rising = brightness(here + rising) - brightness(here - rising);
    float change_falling = brightness(here + falling) - brightness(here - falling);
    vec2 along = vec2(change_falling - change_rising, change_falling + change_rising);
    float contrast = length(along);
    vec2 reach = along / max(contrast, 1e-5) * u_pixel * smoothstep(0.02, 0.08, contrast);
    o_color = (textureLod(u_picture, here + reach * 0.75, 0.0) + textureLod(u_picture, here - reach * 0.75, 0.0)) * 0.5;
}
