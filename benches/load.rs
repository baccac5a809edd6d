//! The whole of `meshlens info` beside tobj with `GPU_LOAD_OPTIONS`: `cargo bench --bench load [-- FILE.obj...]`

mod common;

use common::Attributes;

const ROUNDS: usize = 5;

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let rings = [
        ("positions.obj", Attributes::Positions),
        ("attributes.obj", Attributes::All),
    ];

    for file in common::models(folder.path(), &rings) {
        let [theirs, ours] = common::best_of(ROUNDS, |_| {
            [
                common::seconds(|| drop(tobj::load_obj(&file, &tobj::GPU_LOAD_OPTIONS).unwrap())),
                common::seconds(|| common::run_meshlens("info", &file, &[])),
            ]
        });

        let name = file.file_name().unwrap().display();
        let speedup = theirs / ours;
        println!("{name}: tobj {theirs:.3} s, meshlens {ours:.3} s: {speedup:.1}x");
    }
}
