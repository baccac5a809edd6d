// Samples the sums on a coarse grid, for the CPU to work out the bounce light from. The upper half has the albedos.

uniform float u_survey_side;

out vec4 o_sample;

void main() {
    // A glint would count for its whole cell.
    const float BRIGHTEST = 4.0;

    vec2 place = gl_FragCoord.xy / u_survey_side;
    Pixel pixel = pixel_at(ivec2(fract(place) * vec2(textureSize(u_direct, 0))));

    vec3 value = place.y < 1.0 ? min(pixel.direct, BRIGHTEST) : pixel.hidden_albedo;
    o_sample = vec4(value, 1.0) * (pixel.hidden * pixel.coverage);
}
