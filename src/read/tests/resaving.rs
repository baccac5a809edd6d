//! A file saved again with other line ends, encodings, spacing and number spellings is the same model.

use super::essence;
use crate::read::Options;
use crate::testing::{case, try_load};

const OBJ: &str = "mtllib m.mtl\no Tür\nv 0.5 0 -1.25\nv 2.5 0 0\nv 2.5 1.75 0\nv 0 1.5 0.125\nvt 0.25 0.5\nvt 1 0.5\n\
                   vn 0 0.6 0.8\nusemtl grün\nf 1/1/1 2/2/1 3/2/1 4/1/1\nf 1 2 9\nl 1 3\n";
const MTL: &str = "newmtl grün\nKd 0.25 0.75 0.5\nd 0.5\n";

fn respelled(text: &str, spell: fn(&str) -> String) -> Vec<u8> {
    let word = |piece: &str| {
        let word = piece.trim_end_matches([' ', '\n', '<', '>']);
        if word.contains('.') && word.parse::<f64>().is_ok() {
            spell(word) + &piece[word.len()..]
        } else {
            piece.to_owned()
        }
    };
    text.split_inclusive([' ', '\n', '<', '>'])
        .map(word)
        .collect::<String>()
        .into_bytes()
}

fn variants(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let wide = |mark: &str, bytes: fn(u16) -> [u8; 2]| {
        (mark.to_owned() + text)
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let latin = text
        .replace("utf-8", "ISO-8859-1")
        .chars()
        .map(|letter| letter as u8)
        .collect();
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("no last line end", text.trim_end().into()),
        ("BOM", format!("\u{feff}{text}").into()),
        ("UTF-16 LE", wide("\u{feff}", u16::to_le_bytes)),
        ("UTF-16 BE", wide("\u{feff}", u16::to_be_bytes)),
        ("UTF-16 without a mark", wide("", u16::to_le_bytes)),
        ("Latin-1", latin),
        ("tabs", text.replace(' ', "\t").into()),
        (
            "loose spacing",
            text.replace(' ', "   ").replace('\n', " \t\n  ").into(),
        ),
        (
            "decimal commas",
            respelled(text, |word| word.replace('.', ",")),
        ),
        (
            "exponents",
            respelled(text, |word| format!("{:+E}", word.parse::<f64>().unwrap())),
        ),
        (
            "many digits",
            respelled(text, |word| format!("{word}000000000000000000")),
        ),
        (
            "no leading zero",
            respelled(text, |word| word.replace("0.", ".")),
        ),
    ]
}

#[test]
fn an_obj_with_its_library() {
    let read = |obj: &[u8], mtl: &[u8]| {
        try_load(&[("a.obj", obj), ("m.mtl", mtl)], &Options::default()).unwrap()
    };
    let clean = read(OBJ.as_bytes(), MTL.as_bytes());
    assert_eq!(
        (clean.materials[0].display_color(), clean.warnings[0].line()),
        ([0.25, 0.75, 0.5], Some(12))
    );
    for ((how, obj), (_, mtl)) in variants(OBJ).into_iter().zip(variants(MTL)) {
        assert_eq!(essence(&read(&obj, &mtl)), essence(&clean), "{how}");
    }
}

#[test]
fn a_collada_file() {
    for path in [
        "collada-basic/diffuse-colour/model.dae",
        "collada-animation/skin-bind-shape/model.dae",
    ] {
        let text = std::fs::read_to_string(case(path))
            .unwrap()
            .replace("<geometry ", "<geometry name=\"Tür\" ");
        let read =
            |bytes: &[u8]| essence(&try_load(&[("a.dae", bytes)], &Options::default()).unwrap());
        for (how, bytes) in variants(&text) {
            assert_eq!(read(&bytes), read(text.as_bytes()), "{path} with {how}");
        }
    }
}
