//! Undoes the escapes that Autodesk's exporters put into names: `FBXASC032` is the byte 32, a space.

use crate::scene::Scene;
use crate::text::encoding;

const ESCAPE: &str = "FBXASC";
const DIGITS: usize = 3;

pub fn unescape_all(scene: &mut Scene) {
    let nodes = scene.nodes.iter_mut().map(|node| &mut node.name);
    let shapes = scene.shapes.iter_mut().map(|shape| &mut shape.name);
    let materials = scene
        .materials
        .iter_mut()
        .map(|material| &mut material.name);
    let cameras = scene.cameras.iter_mut().map(|camera| &mut camera.name);
    let lights = scene.lights.iter_mut().map(|light| &mut light.name);
    let clips = scene.animation.clips.iter_mut().map(|clip| &mut clip.name);

    for name in nodes
        .chain(shapes)
        .chain(materials)
        .chain(cameras)
        .chain(lights)
        .chain(clips)
    {
        if name.contains(ESCAPE) {
            *name = unescaped(name);
        }
    }
}

pub fn unescaped(name: &str) -> String {
    let mut pieces = name.split(ESCAPE);
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());

    for piece in pieces {
        match piece.split_at_checked(DIGITS) {
            Some((digits, rest)) if let Ok(byte) = digits.parse() => {
                bytes.push(byte);
                bytes.extend(rest.bytes());
            }
            _ => bytes.extend(ESCAPE.bytes().chain(piece.bytes())),
        }
    }
    encoding::readable(&bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_bytes_of_utf_8() {
        assert_eq!(unescaped("TFBXASC195FBXASC188rFBXASC03202"), "Tür 02");
        assert_eq!(unescaped("FBXASC999 FBXASC"), "FBXASC999 FBXASC");
    }
}
