// Reads the sums of shaders/light.frag.

uniform sampler2D u_direct;
uniform sampler2D u_reflection;
uniform sampler2D u_hidden_albedo;
uniform sampler2D u_specular_albedo;

// What the model is like in one pixel, wherever it covers that.
struct Pixel {
    vec3 direct;
    // What it gives back of light that comes from the rest of the model.
    vec3 hidden_albedo;
    float hidden;
    // It reaches 1 only once all passes are done.
    float coverage;
};

Pixel pixel_at(ivec2 place) {
    vec4 direct = texelFetch(u_direct, place, 0);
    vec4 reflection = texelFetch(u_reflection, place, 0);
    vec4 hidden_albedo = texelFetch(u_hidden_albedo, place, 0);
    vec4 specular_albedo = texelFetch(u_specular_albedo, place, 0);

    float open = min((reflection.a + 1e-4) / (hidden_albedo.a + 1e-4), 1.0);
    float scale = 1.0 / max(direct.a, 1e-6);

    return Pixel(
        (direct.rgb + reflection.rgb * open) * scale,
        (hidden_albedo.rgb + specular_albedo.rgb * (1.0 - open)) * scale,
        specular_albedo.a * scale,
        direct.a
    );
}
