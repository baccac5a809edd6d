//! The flags that choose a moment of a file's animation.

use crate::diagnostic::{Result, fail};
use crate::scene::Scene;
use crate::scene::animation::Moment;

#[derive(clap::Args)]
pub struct When {
    /// The pose at this moment of the file's animation
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = super::finite)]
    pub time: Option<f64>,
    /// One clip of the animation; a still pose is that at its start, unless --time is given
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
}

impl When {
    /// `None` is the pose as written. A clip with no time is at its start.
    pub fn moment(&self, scene: &Scene) -> Result<Option<Moment>> {
        let names = scene.animation.clips.iter().map(|clip| clip.name.as_str());
        let clip = index_of_name("clip", self.clip.as_deref(), names)?;

        let clip_start = clip.map(|_| scene.animation.span(clip).start);
        Ok(self
            .time
            .or(clip_start)
            .map(|seconds| Moment { seconds, clip }))
    }
}

/// The index of the camera or clip with the wanted name, if a name was given.
pub fn index_of_name<'a>(
    what: &str,
    wanted: Option<&str>,
    names: impl Iterator<Item = &'a str>,
) -> Result<Option<usize>> {
    let Some(wanted) = wanted else {
        return Ok(None);
    };

    let names: Vec<&str> = names.collect();
    match names.iter().position(|&name| name == wanted) {
        Some(index) => Ok(Some(index)),
        None if names.is_empty() => fail!(
            Usage,
            "there is no {what} named {wanted}; the file has none"
        ),
        None => fail!(
            Usage,
            "there is no {what} named {wanted}; there are: {}",
            names.join(", ")
        ),
    }
}
