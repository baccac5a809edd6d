// Colours a fragment of the model, or stores its surface for shaders/light.frag. render/shaders.rs prepends the #defines.

#ifdef TINTED
flat in vec4 v_tint;
#endif
#ifdef SIDED
flat in float v_handedness;
#endif

// Fragments with alpha outside x..y are dropped; the others get at least z.
uniform vec3 u_alpha_rule;

uniform mat3 u_world_from_view;

// What a non-metal reflects straight on, and the least that it gives back diffusely.
uniform float u_reflectance;
uniform float u_least_albedo;

// 1 if a translucent surface is a pane that reflects all the same, and 0 if it is partly absent.
uniform float u_is_pane;

// Four entries a light: position (w is 0 for a direction); colour and spot exponent; axis and the cosine of the outer
// cone; attenuation and the cosine of the inner cone.
uniform vec4 u_lights[32];
uniform int u_light_count;
uniform vec3 u_ambient;

// Only what lies before these depths is drawn.
uniform sampler2D u_peeled_depth;
uniform float u_peel_slack;

#ifdef STORES_SURFACE
layout(location = 0) out vec4 o_diffuse;
layout(location = 1) out vec4 o_normal;
layout(location = 2) out vec4 o_specular;
layout(location = 3) out vec4 o_emission;
layout(location = 4) out vec4 o_face;
#else
out vec4 o_color;
#endif

// 1 on the front of a face, and -1 on its back.
float side_seen() {
#ifdef SIDED
    return gl_FrontFacing ? v_handedness : -v_handedness;
#else
    return 1.0;
#endif
}

#ifdef SURFACE
// The face's own normal, on the side that is seen.
vec3 face_normal() {
#ifdef FACES
    return unit(cross(dFdx(v_position), dFdy(v_position)));
#else
    return to_eye_from(v_position);
#endif
}

// The normal as the file means it, on whichever side that is.
vec3 written_normal(vec3 face) {
    vec3 normal = face * side_seen();
#ifdef NORMALS
    float squared = dot(v_normal, v_normal);
    normal = squared > 1e-8 ? v_normal * inversesqrt(squared) : normal;
#endif
    return normal;
}

Surface surface_of(Material material, vec3 face) {
    // Both sides are lit, also where a file's normals and winding disagree.
    vec3 normal = written_normal(face);
    normal = with_relief(normal) * (dot(normal, face) < 0.0 ? -1.0 : 1.0);

    float reflectance = u_reflectance * material.specular;
    vec3 albedo = material.base_color + max(u_least_albedo - largest(material.base_color), 0.0);

    float roughness = material.roughness;
#if !defined(BASE_COLOR_MAP) && !defined(COLORS) && !defined(ROUGHNESS_MAP)
    // Where the albedo is raised, a sheen is added too, since that is what shows the shape of a black part.
    const float SHEEN = 0.42;
    float blackness = u_least_albedo > 0.0 ? 1.0 - smoothstep(0.02, 0.12, largest(material.base_color)) : 0.0;
    roughness = min(roughness, mix(1.0, SHEEN, blackness));
#endif

    return Surface(
        normal,
        to_eye_from(v_position),
        albedo * ((1.0 - material.metallic) * (1.0 - reflectance)),
        mix(vec3(reflectance), material.base_color, material.metallic),
        mix(material.specular, 1.0, material.metallic),
        roughness
    );
}
#endif

#ifdef LIT
// The light that falls on a surface as matte white would show it, and the light that the surface reflects.
struct Light {
    vec3 diffuse;
    vec3 specular;
};

Light environment_light(Surface surface, float occlusion) {
    Light light = Light(irradiance(surface.normal) * occlusion, reflection(surface) * specular_albedo(surface) * occlusion);

#ifdef SUN
    light.diffuse += u_sun_power * (max(dot(surface.normal, u_sun.xyz), 0.0) / PI);
    light.specular += u_sun_power * highlight(surface, u_sun.xyz, u_sun.w);
#endif
    return light;
}

Light file_light(Surface surface, float occlusion) {
    const float POINT_SPREAD = 1e-4;
    Light light = Light(u_ambient * occlusion, u_ambient * occlusion * surface.f0);

    for (int n = 0; n < 4 * u_light_count; n += 4) {
        vec3 to_light = u_lights[n].xyz - v_position * u_lights[n].w;
        float range = length(to_light);
        to_light /= range;

        float aim = dot(-to_light, u_lights[n + 2].xyz);
        float cone = clamp((aim - u_lights[n + 2].w) / max(u_lights[n + 3].w - u_lights[n + 2].w, 1e-4), 0.0, 1.0);
        float spot = cone * cone * pow(max(aim, 1e-4), u_lights[n + 1].w);
        float attenuation = max(dot(u_lights[n + 3].xyz, vec3(1.0, range, range * range)), 1e-6);
        vec3 color = u_lights[n + 1].rgb * (spot / attenuation);

        light.diffuse += color * max(dot(surface.normal, to_light), 0.0);
        light.specular += color * PI * highlight(surface, to_light, POINT_SPREAD);
    }
    return light;
}

vec4 lit(Material material, Surface surface, float alpha) {
#ifdef FILE_LIGHTS
    Light light = file_light(surface, material.occlusion);
#else
    Light light = environment_light(surface, material.occlusion);
#endif
    vec3 color = tone_mapped(surface.diffuse * light.diffuse + light.specular + material.emission);

#ifdef GLASS
    // Blending cannot tint or blur what lies behind, so coloured and frosted glass keep more of a body.
    float clearness = dot(material.base_color, vec3(1.0 / 3.0)) * (1.0 - 0.5 * material.roughness);
    float passing = material.transmission * (1.0 - material.metallic) * clearness;
    float body = alpha * (1.0 - passing);

    // What reflects cannot also pass.
    float mirror = mix(alpha, 1.0, u_is_pane) - body;
    vec3 sum = color * body + min((light.specular + material.emission) * u_exposure, 1.0) * mirror;
    alpha = max(body + largest(specular_albedo(surface)) * mirror, largest(sum));
    color = sum / max(alpha, 1e-6);
#endif

    return premultiplied(color, alpha);
}
#endif

void discard_unseen(float alpha) {
#ifdef CUTS
    if (alpha < u_alpha_rule.x || alpha >= u_alpha_rule.y) {
        discard;
    }
#endif
#ifdef PEELED
    if (gl_FragCoord.z >= texelFetch(u_peeled_depth, ivec2(gl_FragCoord.xy), 0).r + u_peel_slack) {
        discard;
    }
#endif
#ifdef ROUND_POINTS
    if (distance(gl_PointCoord, vec2(0.5)) > 0.56) {
        discard;
    }
#endif
}

#ifdef HEAT
// The sRGB colours of `RAMP` in inspect/heat.rs.
const int RAMP_STOPS = 6;
uniform vec3 u_ramp[RAMP_STOPS];

// The ramp is read for each fragment, so that a large triangle shows all the colours between those of its corners.
vec3 heat_color(float share) {
    float along = clamp(share, 0.0, 1.0) * float(RAMP_STOPS - 1);
    int stop = min(int(along), RAMP_STOPS - 2);
    return linear_from_srgb(mix(u_ramp[stop], u_ramp[stop + 1], along - float(stop)));
}
#endif

// The material with what the view paints over it.
Material marked_material() {
    Material material = material_here();

#ifdef CHECKER
    vec2 square = floor(v_texcoords[0] * 16.0);
    vec2 within = fract(v_texcoords[0]);
    vec3 dark_square = vec3(0.10 + 0.5 * within.x, 0.10 + 0.4 * within.y, 0.30);
    material.base_color = mix(dark_square, vec3(0.85), mod(square.x + square.y, 2.0));
#endif
#ifdef HEAT
    material.base_color = heat_color(v_texcoords[0].x);
#endif
#ifdef TINTED
    material.base_color = mix(material.base_color, linear_from_srgb(v_tint.rgb), v_tint.a);
#endif
#if defined(LIT) && defined(SIDED)
    material.base_color = side_seen() < 0.0 ? vec3(0.85, 0.02, 0.02) : material.base_color;
#endif

    return material;
}

// A colour that stands for data, and so is written as it is.
vec4 data_color(vec3 color) {
#ifdef TINTED
    color = mix(color, v_tint.rgb, v_tint.a);
#endif
    return vec4(color, 1.0);
}

void main() {
    Material material = marked_material();
    float alpha = max(material.opacity, u_alpha_rule.z);

#if defined(STORES_SURFACE)
    vec3 face = face_normal();
    Surface surface = surface_of(material, face);
    o_diffuse = vec4(surface.diffuse, 1.0);
    o_normal = vec4(surface.normal, surface.roughness);
    o_specular = vec4(surface.f0, surface.f90);
    o_emission = vec4(material.emission, material.occlusion);
    o_face = vec4(face, v_position.z);
#elif defined(LIT)
    o_color = lit(material, surface_of(material, face_normal()), alpha);
#elif defined(SHOWS_FACES)
    o_color = vec4(face_normal() * 0.5 + 0.5, 1.0);
#elif defined(SHOWS_NORMALS)
    o_color = data_color(u_world_from_view * with_relief(written_normal(face_normal())) * 0.5 + 0.5);
#elif defined(SHOWS_EMISSION)
    o_color = data_color(srgb_from_linear(material.emission));
#elif defined(SHOWS_ROUGHNESS)
    o_color = data_color(vec3(material.roughness));
#elif defined(SHOWS_METALLIC)
    o_color = data_color(vec3(material.metallic));
#elif defined(SHOWS_OCCLUSION)
    o_color = data_color(vec3(material.occlusion));
#elif defined(GLOWS)
    o_color = premultiplied(material.base_color + material.emission, alpha);
#else
    o_color = premultiplied(material.base_color, alpha * (1.0 - 0.8 * material.transmission));
#endif

    discard_unseen(material.opacity);
}
