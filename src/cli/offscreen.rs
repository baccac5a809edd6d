//! What `render` and `bench` share: a renderer without a display, and a model on it.

use std::path::Path;
use std::sync::{Arc, mpsc};

use super::console;
use crate::diagnostic::Result;
use crate::job::Job;
use crate::picture;
use crate::render::{Layer, Prepared, Renderer, Stage};

/// The longest side of a picture, in pixels.
const MAX_SIDE: u32 = 16_384;
/// A smaller file is read before the driver could warm up.
const LARGE_FILE_BYTES: u64 = 20 << 20;

/// Parses a picture's size from the command line.
pub fn size(text: &str) -> Result<[u32; 2], String> {
    if let Some((width, height)) = text.split_once(['x', 'X'])
        && let Ok(width @ 1..=MAX_SIDE) = width.parse()
        && let Ok(height @ 1..=MAX_SIDE) = height.parse()
    {
        return Ok([width, height]);
    }
    Err(format!(
        "expected WxH, such as 1280x720, with sides from 1 to {MAX_SIDE}"
    ))
}

pub fn aspect([width, height]: [u32; 2]) -> f64 {
    f64::from(width) / f64::from(height)
}

pub fn open() -> Result<Renderer> {
    let gl = crate::gl::context::headless()?;
    console::log(&gl.driver());
    Renderer::new(&gl)
}

/// Starts the driver on this thread while `load` reads a file on another.
pub fn open_during<T: Send>(file: &Path, load: impl FnOnce() -> T + Send) -> (Result<Renderer>, T) {
    std::thread::scope(|scope| {
        let loading = scope.spawn(load);

        let is_large = file
            .metadata()
            .is_ok_and(|metadata| metadata.len() > LARGE_FILE_BYTES);
        let renderer = open().and_then(|mut renderer| {
            if is_large {
                renderer.warm_up()?;
            }
            Ok(renderer)
        });

        match loading.join() {
            Ok(loaded) => (renderer, loaded),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    })
}

/// Uploads a model while its images are decoded, and then uploads the images.
pub fn stage(renderer: &Renderer, prepared: &Arc<Prepared>) -> Result<Stage> {
    std::thread::scope(|scope| {
        // The receiver lives inside the scope, so that an early return unblocks the decoding thread.
        let (sender, decoded) = mpsc::sync_channel(1);
        if prepared.scene.images.is_empty() {
            drop(sender);
        } else {
            scope.spawn(move || {
                picture::decode_all(&prepared.scene, &Job::default(), |id, picture| {
                    _ = sender.send((id, picture))
                })
            });
        }

        let mut stage = Stage::new(Layer::uploaded(renderer.gl(), prepared.clone())?);

        let mut bytes_left = usize::MAX;
        for (id, picture) in decoded {
            console::warn(picture::warning_for(&prepared.scene, id, &picture).as_slice());
            if let Ok(picture) = picture {
                stage.textures.add(renderer.gl(), id, picture);
            }
            stage.textures.upload(renderer.gl(), &mut bytes_left)?;
        }

        console::log("Uploaded");
        Ok(stage)
    })
}
