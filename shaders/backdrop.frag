// Fills a draft with the environment.

out vec4 o_color;

void main() {
    o_color = premultiplied(background().rgb, 1.0);
}
