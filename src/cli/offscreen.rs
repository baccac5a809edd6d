//! What `render` and `bench` share: a renderer without a display, and a model on it.

use std::path::Path;
use std::sync::{Arc, mpsc};

use super::console;
use crate::diagnostic::Result;
use crate::job::Job;
use crate::picture;
use crate::render::{Layer, Prepared, Renderer, Stage};

pub fn size(text: &str) -> Result<[u32; 2], String> {
    let length = |text: &str| {
        text.parse()
            .ok()
            .filter(|length| (1..=16_384).contains(length))
    };
    let size = text
        .split_once(['x', 'X'])
        .and_then(|(width, height)| Some([length(width)?, length(height)?]));
    size.ok_or_else(|| "expected WxH, such as 1280x720, with sides from 1 to 16384".to_owned())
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
    // A smaller file is read before the driver could warm up.
    const LARGE_FILE: u64 = 20 << 20;
    std::thread::scope(|scope| {
        let loading = scope.spawn(load);
        let is_large = file.metadata().is_ok_and(|found| found.len() > LARGE_FILE);
        let renderer = open().and_then(|mut renderer| {
            is_large
                .then(|| renderer.warm_up())
                .transpose()
                .map(|_| renderer)
        });
        (
            renderer,
            loading
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    })
}

/// Uploads a model while its images are decoded, and then those.
pub fn stage(renderer: &Renderer, prepared: &Arc<Prepared>) -> Result<Stage> {
    let (deliver, decoded) = mpsc::sync_channel(1);
    std::thread::scope(|scope| {
        let decoded = decoded;
        if !prepared.scene.images.is_empty() {
            let deliver = deliver.clone();
            scope.spawn(move || {
                picture::decode_all(&prepared.scene, &Job::default(), |id, picture| {
                    _ = deliver.send((id, picture))
                })
            });
        }
        drop(deliver);
        let mut stage = Stage::new(Layer::uploaded(renderer.gl(), prepared.clone())?);
        for (id, picture) in decoded {
            match picture {
                Ok(picture) => stage.textures.add(id, picture),
                Err(cause) => console::warn_of(&cause),
            }
            stage.textures.upload(renderer.gl(), &mut { usize::MAX })?;
        }
        console::log("Uploaded");
        Ok(stage)
    })
}
