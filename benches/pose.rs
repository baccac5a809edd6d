//! A frame of a skin of 200,704 vertices and 32 joints, skinned on the CPU and on the GPU:
//! `cargo bench --features internals --bench pose`

mod common;

use meshlens::internals::Bench;

const SIDE: usize = 448;
const VERTICES: usize = SIDE * SIDE;
const JOINTS: usize = 32;
const JOINTS_PER_VERTEX: usize = 4;
const ROUNDS: usize = 20;

fn words<T: ToString>(items: impl Iterator<Item = T>) -> String {
    items
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The indices of a joint and of its weight, for each of the neighbouring joints that move a vertex.
fn influences(vertex: usize) -> impl Iterator<Item = usize> {
    let first_joint = vertex * JOINTS / VERTICES;
    (0..JOINTS_PER_VERTEX).flat_map(move |slot| [(first_joint + slot) % JOINTS, slot])
}

/// A COLLADA file of a skinned ring with normals, in which every joint turns.
fn character() -> String {
    // The mesh
    let vertices = || (0..VERTICES).map(|number| common::ring_vertex(number, SIDE));
    let positions = words(vertices().flat_map(|vertex| vertex.position.to_array()));
    let normals = words(vertices().flat_map(|vertex| vertex.normal.to_array()));
    let triangles = words(common::ring_triangles(SIDE).flatten());

    // The skin
    let names = words((0..JOINTS).map(|joint| format!("j{joint}")));
    let binds = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 ".repeat(JOINTS);
    let counts = format!("{JOINTS_PER_VERTEX} ").repeat(VERTICES);
    let pairs = words((0..VERTICES).flat_map(influences));

    // The joints and their animation
    let nodes = words((0..JOINTS).map(|n| {
        let axis_x = n % 3;
        format!("<node id='j{n}'><rotate sid='r'>{axis_x} 1 0 0</rotate></node>")
    }));
    let channels =
        words((0..JOINTS).map(|n| format!("<channel source='#turn' target='j{n}/r.ANGLE'/>")));

    format!(
        "<COLLADA><geometry id='ring'><mesh>
         <source id='p'><float_array>{positions}</float_array></source>
         <source id='n'><float_array>{normals}</float_array></source>
         <vertices id='v'><input semantic='POSITION' source='#p'/><input semantic='NORMAL' source='#n'/></vertices>
         <triangles><input semantic='VERTEX' source='#v' offset='0'/><p>{triangles}</p></triangles></mesh></geometry>
         <controller id='skin'><skin source='#ring'><source id='names'><Name_array>{names}</Name_array></source>
         <source id='binds'><float_array>{binds}</float_array></source>
         <source id='weights'><float_array>0.1 0.4 0.4 0.1</float_array></source>
         <joints><input semantic='JOINT' source='#names'/><input semantic='INV_BIND_MATRIX' source='#binds'/></joints>
         <vertex_weights><input semantic='JOINT' source='#names' offset='0'/>
         <input semantic='WEIGHT' source='#weights' offset='1'/><vcount>{counts}</vcount><v>{pairs}</v></vertex_weights>
         </skin></controller>
         <animation><source id='in'><float_array>0 100</float_array></source>
         <source id='out'><float_array>0 20</float_array></source>
         <sampler id='turn'><input semantic='INPUT' source='#in'/><input semantic='OUTPUT' source='#out'/></sampler>
         {channels}</animation>
         <visual_scene>{nodes}<node><instance_controller url='#skin'/></node></visual_scene></COLLADA>"
    )
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = tempfile::NamedTempFile::with_suffix(".dae")?;
    std::fs::write(&file, character())?;
    // A thread has one context at a time, so the two cannot take turns.
    let frame_seconds = |skins_on_gpu: bool| -> Result<f64, meshlens::Error> {
        let mut bench = Bench::load(file.path(), skins_on_gpu)?;
        let [seconds] = common::best_of(ROUNDS, |round| {
            [common::seconds(|| {
                bench.pose(round as f64 + 1.0);
                bench.draw().unwrap();
            })]
        });
        let place = if skins_on_gpu { "GPU" } else { "CPU" };
        println!(
            "skinned on the {place}: {:.2} ms a frame ({})",
            seconds * 1e3,
            bench.driver()
        );
        Ok(seconds)
    };

    let ratio = frame_seconds(false)? / frame_seconds(true)?;
    println!("the GPU is {ratio:.2} times as fast");
    Ok(())
}
