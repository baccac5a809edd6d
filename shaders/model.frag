// Colours a fragment of the model, with premultiplied alpha. render/shaders.rs prepends the #defines.

#ifdef SURFACE
in vec3 v_position;
#endif
#ifdef NORMALS
in vec3 v_normal;
#endif
#ifdef TEXCOORDS
in vec2 v_texcoord;
#endif
#ifdef COLORS
in vec4 v_color;
#endif
#ifdef TINTED
flat in vec4 v_tint;
#endif
#ifdef SIDED
flat in float v_handedness;
#endif

uniform vec4 u_color;
uniform vec3 u_emissive;
// Colour and exponent.
uniform vec4 u_specular;
// Fragments with alpha outside x..y are dropped; the others get at least z.
uniform vec3 u_alpha_rule;
uniform float u_is_perspective;
uniform mat3 u_world_from_view;

uniform sampler2D u_diffuse_map, u_emissive_map, u_specular_map, u_opacity_map, u_relief_map;
uniform mat3 u_diffuse_uv, u_emissive_uv, u_specular_uv, u_opacity_uv, u_relief_uv;
// The opacity map's weights for its channels, and what is added to their sum.
uniform vec4 u_opacity_weights;
uniform float u_opacity_bias;
uniform float u_relief_strength;

// Four entries a light: position (w is 0 for a direction), colour and spot exponent, axis and cone, attenuation.
uniform vec4 u_lights[32];
uniform int u_light_count;
uniform vec3 u_ambient;

out vec4 o_color;

#define UV(matrix) (matrix * vec3(v_texcoord, 1.0)).xy

#if defined(NORMAL_MAP) || defined(BUMP_MAP)
// With a tangent frame from screen derivatives, so that the model needs no tangents.
vec3 with_relief(vec3 normal) {
    vec2 uv = UV(u_relief_uv);
    vec3 across_x = cross(dFdy(v_position), normal);
    vec3 across_y = cross(normal, dFdx(v_position));
    vec3 along_u = across_x * dFdx(uv).x + across_y * dFdy(uv).x;
    vec3 along_v = across_x * dFdx(uv).y + across_y * dFdy(uv).y;
    float scale = inversesqrt(max(max(dot(along_u, along_u), dot(along_v, along_v)), 1e-36));
  #ifdef NORMAL_MAP
    vec3 bent = srgb_from_linear(texture(u_relief_map, uv).rgb) * 2.0 - 1.0;
    // Images are stored top row first, so their v runs against the map's green.
    bent.y = -bent.y;
  #else
    vec2 reach = max(1.0 / vec2(textureSize(u_relief_map, 0)), fwidth(uv));
    vec3 heights = srgb_from_linear(vec3(texture(u_relief_map, uv).g, texture(u_relief_map, uv + vec2(reach.x, 0.0)).g, texture(u_relief_map, uv + vec2(0.0, reach.y)).g));
    vec3 bent = vec3((heights.xx - heights.yz) * 3.0, 1.0);
  #endif
    return normalize((along_u * bent.x + along_v * bent.y) * scale * u_relief_strength + normal * max(bent.z, 0.05));
}
#endif

#ifdef LIT
// Schlick's stand-in for pow(cosine, exponent).
float highlight(vec3 normal, vec3 to_light, vec3 to_eye) {
    float cosine = max(dot(normal, normalize(to_light + to_eye)), 0.0);
    float soft = u_specular.w * 0.5;
    float lobe = cosine / (soft - soft * cosine + cosine);
    return lobe * lobe;
}

vec3 lit(vec3 base, vec3 specular, vec3 normal, vec3 to_eye) {
  #ifdef FILE_LIGHTS
    vec3 sum = base * u_ambient;
    for (int n = 0; n < 4 * u_light_count; n += 4) {
        vec3 to_light = u_lights[n].xyz - v_position * u_lights[n].w;
        float range = length(to_light);
        to_light /= range;
        float aim = dot(-to_light, u_lights[n + 2].xyz);
        float spot = step(u_lights[n + 2].w, aim) * pow(max(aim, 1e-4), u_lights[n + 1].w);
        float facing = max(dot(normal, to_light), 0.0);
        float strength = spot / max(dot(u_lights[n + 3].xyz, vec3(1.0, range, range * range)), 1e-6);
        sum += u_lights[n + 1].rgb * strength * (base * facing + specular * highlight(normal, to_light, to_eye) * sign(facing));
    }
    return sum;
  #else
    const vec3 KEY = normalize(vec3(-0.42, 0.58, 0.70));
    const vec3 FILL = normalize(vec3(0.75, -0.10, 0.55));
    float key = max(dot(normal, KEY), 0.0);
    vec3 light = vec3(0.19 + 0.06 * normal.y) + vec3(0.73, 0.71, 0.68) * key + vec3(0.15, 0.17, 0.19) * max(dot(normal, FILL), 0.0);
    // Even a black surface gives back a little, or its shape could not be seen.
    return max(base, 0.014) * light + specular * (highlight(normal, KEY, to_eye) * key);
  #endif
}
#endif

void main() {
#ifdef COLORS
    vec4 base = v_color;
#else
    vec4 base = u_color;
#endif
#ifdef DIFFUSE_MAP
    base *= texture(u_diffuse_map, UV(u_diffuse_uv));
#endif
#ifdef OPACITY_MAP
    vec4 mask = texture(u_opacity_map, UV(u_opacity_uv));
    base.a *= dot(vec4(srgb_from_linear(mask.rgb), mask.a), u_opacity_weights) + u_opacity_bias;
#endif
#ifdef CHECKER
    vec2 square = floor(v_texcoord * 16.0);
    vec2 within = fract(v_texcoord);
    base.rgb = mix(vec3(0.10 + 0.5 * within.x, 0.10 + 0.4 * within.y, 0.30), vec3(0.85), mod(square.x + square.y, 2.0));
#endif
#ifdef TINTED
    base.rgb = mix(base.rgb, linear_from_srgb(v_tint.rgb), v_tint.a);
#endif
    vec3 color = base.rgb;

#ifdef SURFACE
    vec3 to_eye = normalize(mix(vec3(0.0, 0.0, 1.0), -v_position, u_is_perspective));
  #ifdef FACES
    // The face's own normal, on the side that is seen.
    vec3 facing = cross(dFdx(v_position), dFdy(v_position));
    facing *= inversesqrt(max(dot(facing, facing), 1e-36));
  #else
    vec3 facing = to_eye;
  #endif
  #ifdef SIDED
    float side = gl_FrontFacing ? v_handedness : -v_handedness;
  #else
    float side = 1.0;
  #endif
    vec3 normal = facing * side;
  #ifdef NORMALS
    float squared = dot(v_normal, v_normal);
    normal = squared > 1e-8 ? v_normal * inversesqrt(squared) : normal;
  #endif
  #ifdef SHOWS_NORMALS
    o_color = vec4(u_world_from_view * normal * 0.5 + 0.5, 1.0);
    #ifdef TINTED
    o_color.rgb = mix(o_color.rgb, v_tint.rgb, v_tint.a);
    #endif
    return;
  #endif
  #ifdef LIT
    // Both sides are lit, also where a file's normals and winding disagree.
    normal = dot(normal, facing) < 0.0 ? -normal : normal;
    #if defined(NORMAL_MAP) || defined(BUMP_MAP)
    normal = with_relief(normal);
    #endif
    vec3 specular = u_specular.rgb;
    vec3 emissive = u_emissive;
    #ifdef SPECULAR_MAP
    specular *= texture(u_specular_map, UV(u_specular_uv)).rgb;
    #endif
    #ifdef EMISSIVE_MAP
    emissive *= texture(u_emissive_map, UV(u_emissive_uv)).rgb;
    #endif
    color = lit(side < 0.0 ? vec3(0.85, 0.02, 0.02) : color, specular, normal, to_eye) + emissive;
  #endif
#endif

#ifdef CUTS
    if (base.a < u_alpha_rule.x || base.a >= u_alpha_rule.y) {
        discard;
    }
#endif
    float alpha = max(base.a, u_alpha_rule.z);
    o_color = vec4(srgb_from_linear(color) * alpha, alpha);
}
