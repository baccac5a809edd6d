// Lines a pixel wide, stronger every tenth, fading towards the rim and where they crowd.

in vec2 v_place;

// Cells from the middle to the rim, and where the middle lies within a block of ten.
uniform float u_cells;
uniform vec2 u_phase;
uniform vec4 u_color;

out vec4 o_color;

float lines(vec2 cell, vec2 cells_per_pixel) {
    vec2 cover = max(1.0 - abs(fract(cell - 0.5) - 0.5) / cells_per_pixel, 0.0) * clamp(1.0 - 4.0 * cells_per_pixel, 0.0, 1.0);
    return max(cover.x, cover.y);
}

void main() {
    vec2 cell = v_place * u_cells + u_phase;
    vec2 cells_per_pixel = max(fwidth(cell), 1e-9);
    float fade = max(1.0 - dot(v_place, v_place), 0.0);
    float alpha = max(0.45 * lines(cell, cells_per_pixel), lines(cell * 0.1, cells_per_pixel * 0.1)) * fade * fade * u_color.a;
    o_color = vec4(u_color.rgb * alpha, alpha);
}
