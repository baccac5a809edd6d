//! Feeds one parser, which `FUZZED_FILE` picks by the name that it gives the input.
#![no_main]

use std::sync::LazyLock;

static NAME: LazyLock<String> =
    LazyLock::new(|| std::env::var("FUZZED_FILE").expect("fuzz/run sets FUZZED_FILE"));

const USER_OF_MATERIALS: &[u8] =
    b"mtllib input.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\nusemtl red\nf 3 2 1\n";

const USER_OF_YAML: &[u8] = br#"<robot><xacro:property name="all" value="${load_yaml('input.yaml')}"/>
<link name="${all}"><visual><geometry><box size="1 1 1"/></geometry></visual></link></robot>"#;

const USER_OF_SCRIPT: &[u8] = br#"<sdf><model><link><visual><geometry><box/></geometry><material>
<script><uri>input.material</uri><name>Sign/Front</name></script></material></visual></link></model></sdf>"#;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = (NAME.as_str(), bytes);
    let files: &[_] = match NAME.as_str() {
        "input.mtl" => &[("model.obj", USER_OF_MATERIALS), input],
        "input.yaml" => &[("model.xacro", USER_OF_YAML), input],
        "input.material" => &[("model.sdf", USER_OF_SCRIPT), input],
        _ => &[input],
    };
    meshlens::internals::exercise(files);
});
