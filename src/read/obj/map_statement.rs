//! A line of an MTL that names an image: options, each with its own number of values, and then a file name.

use glam::{Affine2, Vec2};

use crate::scene::ImageId;
use crate::scene::map::{Channel, Map, MapKind, Wrap};
use crate::text::{self, number};

/// An extension with its dot is at most this long.
const LONGEST_EXTENSION: usize = 5;

pub struct MapStatement {
    /// In lower case.
    pub keyword: Vec<u8>,
    pub file: Vec<u8>,
    pub line: u32,
    uv_from_texcoord: Affine2,
    wrap: Wrap,
    channel: Option<Channel>,
    bump_strength: f32,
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
        let mut wrap = Wrap::Repeat;
        let mut channel = None;
        let mut bump_strength = 1.0;
        let mut scale = Vec2::ONE;
        let mut offset = Vec2::ZERO;

        loop {
            let (option, mut after) = text::split_word(rest);
            match &option.to_ascii_lowercase()[..] {
                b"-s" => scale = take_numbers(&mut after, 1.0),
                b"-o" => offset = take_numbers(&mut after, 0.0),
                b"-bm" => bump_strength = take_number(&mut after).unwrap_or(1.0),
                b"-t" | b"-mm" | b"-boost" | b"-texres" => _ = take_numbers(&mut after, 0.0),
                b"-clamp" => {
                    if take_word(&mut after).eq_ignore_ascii_case(b"on") {
                        wrap = Wrap::Clamp;
                    }
                }
                b"-imfchan" => channel = channel_named(take_word(&mut after)),
                b"-blendu" | b"-blendv" | b"-cc" | b"-type" | b"-colorspace" => {
                    _ = take_word(&mut after)
                }
                _ => break,
            }
            rest = after;
        }

        let file = without_comment(rest).to_vec();
        (!file.is_empty()).then(|| Self {
            keyword: keyword.to_ascii_lowercase(),
            file,
            line,
            uv_from_texcoord: Affine2::from_scale_angle_translation(scale, 0.0, offset),
            wrap,
            channel,
            bump_strength,
        })
    }

    /// `None` for a map that is not drawn.
    pub fn kind(&self) -> Option<MapKind> {
        match &self.keyword[..] {
            b"map_kd" => Some(MapKind::BaseColor),
            b"map_ks" => Some(MapKind::Specular),
            b"map_ke" => Some(MapKind::Emission),
            b"map_pr" => Some(MapKind::Roughness),
            b"map_pm" => Some(MapKind::Metallic),
            b"map_ao" => Some(MapKind::Occlusion),
            b"map_d" | b"map_opacity" => Some(MapKind::Opacity),
            b"map_bump" | b"bump" => Some(MapKind::Bump),
            b"norm" | b"map_kn" | b"map_normal" => Some(MapKind::Normal),
            _ => None,
        }
    }

    pub fn to_map(&self, kind: MapKind, image: ImageId) -> Map {
        let mut map = Map::new(kind, image);
        map.uv_from_texcoord = self.uv_from_texcoord;
        map.sampler.wrap = [self.wrap; 2];
        map.channel = self.channel.unwrap_or(map.channel);

        if matches!(kind, MapKind::Bump | MapKind::Normal) {
            map.scale = self.bump_strength;
        }
        map
    }
}

fn channel_named(name: &[u8]) -> Option<Channel> {
    match &name.to_ascii_lowercase()[..] {
        b"r" => Some(Channel::Red),
        b"g" => Some(Channel::Green),
        b"b" => Some(Channel::Blue),
        b"m" => Some(Channel::Coverage),
        b"l" => Some(Channel::Luminance),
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
