//! The whole of `meshlens info` beside tobj with `GPU_LOAD_OPTIONS`: `cargo bench --bench load [-- FILE.obj...]`

mod common;

fn main() {
    let folder = tempfile::tempdir().unwrap();
    for file in common::models(
        folder.path(),
        &[("positions.obj", false), ("attributes.obj", true)],
    ) {
        let [theirs, ours] = common::best_of(5, |_| {
            [
                common::seconds(|| drop(tobj::load_obj(&file, &tobj::GPU_LOAD_OPTIONS).unwrap())),
                common::seconds(|| common::run_meshlens("info", &file, &[])),
            ]
        });
        let name = file.file_name().unwrap().display();
        println!(
            "{name}: tobj {theirs:.3} s, meshlens {ours:.3} s: {:.1}x (target 6x)",
            theirs / ours
        );
    }
}
