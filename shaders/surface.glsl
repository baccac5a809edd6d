// What a material is like at one fragment. render/material.rs sets the uniforms.

#ifdef SURFACE
in vec3 v_position;
#endif
#ifdef NORMALS
in vec3 v_normal;
#endif
#ifdef TANGENTS
in vec4 v_tangent;
#endif
#if TEXCOORD_SLOTS > 0
in vec2 v_texcoords[TEXCOORD_SLOTS];
#endif
#ifdef COLORS
in vec4 v_color;
#endif

uniform vec4 u_color;
uniform vec3 u_emission;
uniform float u_metallic;
uniform float u_roughness;
uniform float u_transmission;
uniform float u_specular;
uniform vec3 u_specular_color;

// 1 if the alpha of the base colour's texture counts, else 0.
uniform float u_texture_alpha;

// The texture units.
#define BASE_COLOR 0
#define OPACITY 1
#define METALLIC 2
#define ROUGHNESS 3
#define RELIEF 4
#define OCCLUSION 5
#define EMISSION 6
#define SPECULAR 7
#define TRANSMISSION 8
#define UNITS 9

uniform sampler2D u_images[UNITS];

// For each unit: the row of its transform for u, and its slot; the row for v, and its bias; the weights of its channels.
uniform vec4 u_maps[3 * UNITS];

#if TEXCOORD_SLOTS > 0
vec2 uv_of(int map) {
#if TEXCOORD_SLOTS > 1
    vec3 texcoord = vec3(v_texcoords[int(u_maps[3 * map].w)], 1.0);
#else
    vec3 texcoord = vec3(v_texcoords[0], 1.0);
#endif
    return vec2(dot(u_maps[3 * map].xyz, texcoord), dot(u_maps[3 * map + 1].xyz, texcoord));
}
#endif

// These are macros, since only a constant may pick a sampler. Images are stored top row first.
#define TEXEL_AT(map, uv) texture(u_images[map], vec2(0.0, 1.0) + vec2(1.0, -1.0) * (uv))
#define TEXEL(map) TEXEL_AT(map, uv_of(map))
#define NUMBER(map) (dot(TEXEL(map), u_maps[3 * map + 2]) + u_maps[3 * map + 1].w)

struct Material {
    vec3 base_color;
    float opacity;
    float metallic;
    float roughness;
    float occlusion;
    float specular;
    float transmission;
    vec3 emission;
};

// `SpecularGlossiness::as_metal` of scene/material.rs, for one texel.
void convert_to_metal(inout Material material, vec3 specular_color) {
    const vec3 BRIGHTNESS = vec3(0.299, 0.587, 0.114);
    const float F0 = 0.04;

    vec3 diffuse = material.base_color * (1.0 - largest(specular_color)) / (1.0 - F0);
    float specular = sqrt(dot(specular_color * specular_color, BRIGHTNESS));

    float b = sqrt(dot(diffuse * diffuse, BRIGHTNESS)) + specular - 2.0 * F0;
    float c = min(F0 - specular, 0.0);
    float metallic = specular < F0 ? 0.0 : clamp((sqrt(b * b - 4.0 * F0 * c) - b) / (2.0 * F0), 0.0, 1.0);

    vec3 from_diffuse = diffuse / max(1.0 - metallic, 1e-6);
    vec3 from_specular = (specular_color - F0 * (1.0 - metallic)) / max(metallic, 1e-6);
    material.base_color = clamp(mix(from_diffuse, from_specular, metallic * metallic), 0.0, 1.0);
    material.metallic = metallic;
}

Material material_here() {
#ifdef COLORS
    vec4 base = v_color;
#else
    vec4 base = u_color;
#endif
#ifdef BASE_COLOR_MAP
    vec4 texel = TEXEL(BASE_COLOR);
    base *= vec4(texel.rgb, mix(1.0, texel.a, u_texture_alpha));
#endif

    Material material = Material(base.rgb, base.a, u_metallic, u_roughness, 1.0, u_specular, u_transmission, u_emission);

#ifdef OPACITY_MAP
    material.opacity *= NUMBER(OPACITY);
#endif
#ifdef METALLIC_MAP
    material.metallic *= NUMBER(METALLIC);
#endif
#ifdef ROUGHNESS_MAP
    material.roughness *= NUMBER(ROUGHNESS);
#endif
#ifdef OCCLUSION_MAP
    material.occlusion = NUMBER(OCCLUSION);
#endif
#ifdef EMISSION_MAP
    material.emission *= TEXEL(EMISSION).rgb;
#endif
#ifdef TRANSMISSION_MAP
    material.transmission *= NUMBER(TRANSMISSION);
#endif

#if defined(SPECULAR_GLOSSINESS) && defined(SPECULAR_MAP)
    convert_to_metal(material, u_specular_color * TEXEL(SPECULAR).rgb);
#elif defined(SPECULAR_GLOSSINESS)
    convert_to_metal(material, u_specular_color);
#elif defined(SPECULAR_MAP)
    material.specular *= NUMBER(SPECULAR);
#endif

    return material;
}

#if defined(NORMAL_MAP) || defined(BUMP_MAP)
// Tangent and bitangent have unit length, as in MikkTSpace. Where the file has none, screen derivatives give them.
mat3 tangent_frame(vec3 normal, vec2 uv) {
    vec2 uv_x = dFdx(uv);
    vec2 uv_y = dFdy(uv);
    float winding = sign(uv_x.x * uv_y.y - uv_x.y * uv_y.x);

    vec3 along_u = unit(dFdx(v_position) * uv_y.y - dFdy(v_position) * uv_x.y) * winding;
    vec3 along_v = unit(dFdy(v_position) * uv_x.x - dFdx(v_position) * uv_y.x) * winding;
    float side = sign(dot(cross(normal, along_u), along_v));

#ifdef TANGENTS
    if (v_tangent.w != 0.0) {
        along_u = v_tangent.xyz;
        side = sign(v_tangent.w);
    }
#endif

    vec3 tangent = unit(along_u - normal * dot(normal, along_u));
    return mat3(tangent, cross(normal, tangent) * side, normal);
}

vec3 with_relief(vec3 normal) {
    vec2 uv = uv_of(RELIEF);
    float strength = u_maps[3 * RELIEF + 1].w;

#ifdef NORMAL_MAP
    vec3 bent = TEXEL_AT(RELIEF, uv).rgb * 2.0 - 1.0;
#else
    const float SLOPE_PER_STEP = 3.0;
    vec2 reach = max(1.0 / vec2(textureSize(u_images[RELIEF], 0)), fwidth(uv));
    vec2 beside = vec2(TEXEL_AT(RELIEF, uv + vec2(reach.x, 0.0)).g, TEXEL_AT(RELIEF, uv + vec2(0.0, reach.y)).g);
    vec3 bent = vec3((TEXEL_AT(RELIEF, uv).g - beside) * SLOPE_PER_STEP, 1.0);
#endif

    return unit(tangent_frame(normal, uv) * vec3(bent.xy * strength, max(bent.z, 0.01)));
}
#else
vec3 with_relief(vec3 normal) {
    return normal;
}
#endif
