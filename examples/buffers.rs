//! Prints the buffers of a model: `cargo run --example buffers -- assets/sample.obj`

use meshlens::{Buffers, LoadOptions, Model};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: buffers FILE")?;
    let mut options = LoadOptions::default();
    options.buffers = Buffers::Indexed;
    let model = Model::load_with(path, &options)?;

    for warning in model.warnings() {
        eprintln!("warning: {warning}");
    }
    for shape in model.shapes() {
        let indices = shape.indices().unwrap_or_default();
        println!(
            "{}: {} vertices, {} indices",
            shape.name(),
            shape.positions().len(),
            indices.len()
        );
    }
    let stats = model.stats();
    println!(
        "{} instances draw {} triangles from {} bytes",
        stats.instances, stats.drawn_triangles, stats.buffer_bytes
    );
    Ok(())
}
