// Adds the lights of one pass to the sums that shaders/resolve.frag turns into a picture.

uniform sampler2D u_diffuse;
uniform sampler2D u_normal;
uniform sampler2D u_specular;
uniform sampler2D u_emission;
uniform sampler2D u_face;

// From a pixel to view space at depth 1: a scale and an offset.
uniform vec4 u_view_from_pixel;

// One over the number of passes. The lights of a pass are that share of the environment.
uniform float u_pass_weight;
uniform float u_sun_lights;

// Light that comes straight from the environment, and the share of the pixel that the model covers.
layout(location = 0) out vec4 o_direct;

// A smooth surface's reflection with nothing in its way, and the open part of its lobe.
layout(location = 1) out vec4 o_reflection;

// The diffuse albedo times the share of the sky that the model hides, and the whole of the lobe.
layout(location = 2) out vec4 o_hidden_albedo;

// The specular albedo, and the hidden share.
layout(location = 3) out vec4 o_specular_albedo;

// From this roughness on the lights themselves make the reflection. Below it they are too few, and only shade it.
const vec2 ROUGH = vec2(0.32, 0.5);

// The narrowest lobe, as a squared alpha, whose shade the lights can tell.
const float NARROWEST_LOBE = 0.02;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 diffuse = texelFetch(u_diffuse, pixel, 0);
    vec4 normal = texelFetch(u_normal, pixel, 0);
    vec4 specular = texelFetch(u_specular, pixel, 0);
    vec4 emission = texelFetch(u_emission, pixel, 0);
    vec4 face = texelFetch(u_face, pixel, 0);

    vec2 across = gl_FragCoord.xy * u_view_from_pixel.xy + u_view_from_pixel.zw;
    vec3 position = vec3(across * mix(1.0, -face.w, u_is_perspective), face.w);
    Surface surface = Surface(unit(normal.xyz), to_eye_from(position), diffuse.rgb, specular.rgb, specular.a, normal.a);
    float lobe_alpha2 = max(squared_alpha(surface.roughness), NARROWEST_LOBE);

    vec3 sky = vec3(0.0);
    vec3 rough_reflection = vec3(0.0);
    float sun = 0.0;
    float hidden = 0.0;
    float lobe = 0.0;
    float open_lobe = 0.0;

    for (int light = 0; light < LIGHTS; light++) {
        vec3 direction = u_light_directions[light].xyz;
        float solid_angle = u_light_powers[light].a;
        float open = visibility(light, position, face.xyz);

        float cosine = max(dot(surface.normal, direction), 0.0);
        vec3 arriving = u_light_powers[light].rgb * open;
        float spread = solid_angle / (8.0 * PI);

        sky += arriving * cosine;
        rough_reflection += arriving * highlight(surface, direction, spread);
        sun += solid_angle == 0.0 ? open : 0.0;
        hidden += solid_angle * cosine * (1.0 - open);

        float halfway = dot(surface.normal, unit(direction + surface.to_eye));
        float weight = solid_angle * cosine * ggx(halfway, lobe_alpha2);
        lobe += weight;
        open_lobe += weight * open;
    }

    // An occlusion map tells of the same walls as the shadows, and of finer ones. Half of it keeps those without doubling the others.
    float occlusion = mix(1.0, emission.a, 0.5);
    float roughness = smoothstep(ROUGH.x, ROUGH.y, surface.roughness);
    vec3 albedo = specular_albedo(surface);

    vec3 direct = (surface.diffuse * sky / PI + rough_reflection * roughness) * occlusion;
    direct += emission.rgb * u_pass_weight;

#ifdef SUN
    vec3 sunlit = surface.diffuse * (max(dot(surface.normal, u_sun.xyz), 0.0) / PI) + highlight(surface, u_sun.xyz, u_sun.w);
    direct += sunlit * u_sun_power * (sun / u_sun_lights * u_pass_weight);
#endif

    o_direct = vec4(direct, u_pass_weight);
    o_reflection = vec4(reflection(surface) * albedo * ((1.0 - roughness) * occlusion * u_pass_weight), open_lobe);
    o_hidden_albedo = vec4(surface.diffuse * (hidden / PI * occlusion), lobe);
    o_specular_albedo = vec4(albedo * (occlusion * u_pass_weight), hidden / PI);
}
