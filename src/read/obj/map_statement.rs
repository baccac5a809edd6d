//! A line of an MTL that names an image: options, each with its own number of values, and then a file name.

use glam::{Affine2, Vec2};

use crate::scene::ImageId;
use crate::scene::material::{Map, MapKind, Wrap};
use crate::text::{self, number};

/// An extension with its dot is at most this long.
const LONGEST_EXTENSION: usize = 5;

pub struct MapStatement {
    /// `None` for a map that is not drawn.
    pub kind: Option<MapKind>,
    pub file: Vec<u8>,
    pub line: u32,
    /// All but the image.
    pub options: Map,
}

impl MapStatement {
    pub fn starts_with(keyword: &[u8]) -> bool {
        let keyword = keyword.to_ascii_lowercase();
        keyword.starts_with(b"map_")
            || matches!(
                &keyword[..],
                b"bump" | b"norm" | b"disp" | b"decal" | b"refl"
            )
    }

    /// `None` if it names no file.
    pub fn parse(keyword: &[u8], mut rest: &[u8], line: u32) -> Option<Self> {
        let kind = kind_of(&keyword.to_ascii_lowercase());
        let mut options = Map::new(ImageId::default());
        let mut scale = Vec2::ONE;
        let mut offset = Vec2::ZERO;

        loop {
            let (option, mut after) = text::split_word(rest);
            match &option.to_ascii_lowercase()[..] {
                b"-s" => scale = take_numbers(&mut after, 1.0),
                b"-o" => offset = take_numbers(&mut after, 0.0),
                b"-bm" => options.strength = take_number(&mut after).unwrap_or(1.0),
                b"-t" | b"-mm" | b"-boost" | b"-texres" => _ = take_numbers(&mut after, 0.0),
                b"-clamp" => {
                    if take_word(&mut after).eq_ignore_ascii_case(b"on") {
                        options.wrap = [Wrap::Clamp; 2];
                    }
                }
                b"-blendu" | b"-blendv" | b"-cc" | b"-imfchan" | b"-type" | b"-colorspace" => {
                    _ = take_word(&mut after)
                }
                _ => break,
            }
            rest = after;
        }

        options.uv_from_texcoord = Affine2::from_scale_angle_translation(scale, 0.0, offset);
        if kind == Some(MapKind::Opacity) {
            options.strength = 1.0;
        }

        let file = without_comment(rest).to_vec();
        (!file.is_empty()).then_some(Self {
            kind,
            file,
            line,
            options,
        })
    }
}

fn kind_of(keyword: &[u8]) -> Option<MapKind> {
    match keyword {
        b"map_kd" => Some(MapKind::Diffuse),
        b"map_ks" => Some(MapKind::Specular),
        b"map_ke" => Some(MapKind::Emissive),
        b"map_d" | b"map_opacity" => Some(MapKind::Opacity),
        b"map_bump" | b"bump" => Some(MapKind::Bump),
        b"norm" | b"map_kn" | b"map_normal" => Some(MapKind::Normal),
        _ => None,
    }
}

fn take_word<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (word, rest) = text::split_word(text);
    *text = rest;
    word
}

fn take_number(text: &mut &[u8]) -> Option<f32> {
    let (word, rest) = text::split_word(text);
    // The last word is the file's name, even if that looks like a number.
    let value = number::float(word).filter(|_| !rest.is_empty())?;
    *text = rest;
    Some(value as f32)
}

/// Takes up to three numbers, and returns those for u and v.
fn take_numbers(text: &mut &[u8], default: f32) -> Vec2 {
    let [u, v, _] = [(); 3].map(|()| take_number(text).unwrap_or(default));
    Vec2::new(u, v)
}

/// A `#` may be part of a name, so it starts a comment only after a space that follows an extension.
fn without_comment(name: &[u8]) -> &[u8] {
    let starts_comment = |&at: &usize| {
        let mut ending = text::trim(&name[..at]).iter().rev().take(LONGEST_EXTENSION);
        at > 1 && text::is_space(name[at - 1]) && ending.any(|&byte| byte == b'.')
    };

    let end = memchr::memchr_iter(b'#', name).find(starts_comment);
    text::trim(&name[..end.unwrap_or(name.len())])
}
