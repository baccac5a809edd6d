//! Posing a skin of 50,176 vertices and 32 joints beside drawing it: `cargo bench --features internals --bench pose`

mod common;

use meshlens::internals::Bench;

const SIDE: usize = 224;
const JOINTS: usize = 32;

fn words<T: ToString>(items: impl Iterator<Item = T>) -> String {
    items
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(" ")
}

/// A ring with normals, each of whose points hangs on four joints, which all turn.
fn character() -> String {
    let points = || (0..SIDE * SIDE).map(|number| common::ring_point(number, SIDE));
    let positions = words(points().flat_map(|point| point.0.to_array()));
    let normals = words(points().flat_map(|point| point.1.to_array()));
    let triangles = words(common::ring_triangles(SIDE).flatten());
    let names = words((0..JOINTS).map(|joint| format!("j{joint}")));
    let binds = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 ".repeat(JOINTS);
    let counts = "4 ".repeat(SIDE * SIDE);
    let pairs = (0..4 * SIDE * SIDE).flat_map(|pair| {
        [
            (pair / 4 * JOINTS / (SIDE * SIDE) + pair % 4) % JOINTS,
            pair % 4,
        ]
    });
    let pairs = words(pairs);
    let nodes = words((0..JOINTS).map(|n| {
        format!(
            "<node id='j{n}'><rotate sid='r'>{} 1 0 0</rotate></node>",
            n % 3
        )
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
    let mut subject = Bench::load(file.path())?;
    let [posing, drawing] = common::best_of(60, |round| {
        [
            common::seconds(|| subject.pose(round as f64 + 1.0)),
            common::seconds(|| subject.draw().unwrap()),
        ]
    });
    let share = posing / drawing;
    println!(
        "posing {:.2} ms, drawing {:.2} ms: {share:.3} of it (target under 0.2)",
        posing * 1e3,
        drawing * 1e3
    );
    Ok(())
}
