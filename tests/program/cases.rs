//! Holds the program to each expect.json under tests/cases. CONTRIBUTING.md describes their fields.

use std::path::Path;

use serde_json::Value;

use crate::{case, run_in};

fn matches(pattern: &Value, text: &str) -> bool {
    regex_lite::Regex::new(&format!("(?i){}", pattern.as_str().unwrap()))
        .unwrap()
        .is_match(text)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn words(value: &Value) -> Vec<&str> {
    list(value)
        .iter()
        .map(|word| word.as_str().unwrap())
        .collect()
}

fn at(answer: &Value, path: &str) -> Value {
    path.split('.').fold(answer.clone(), |value, key| {
        match (key.strip_prefix('@'), key.parse::<usize>()) {
            _ if key == "#" => list(&value).len().into(),
            (Some(name), _) => list(&value)
                .iter()
                .find(|item| item["name"] == name)
                .unwrap()
                .clone(),
            (_, Ok(index)) => value[index].clone(),
            _ => value.get(key).unwrap().clone(),
        }
    })
}

fn is_near(found: &Value, wanted: &Value, slack: f64) -> bool {
    match (wanted, found.as_f64()) {
        (Value::Array(items), _) => {
            items.len() == list(found).len()
                && list(found)
                    .iter()
                    .zip(items)
                    .all(|(found, wanted)| is_near(found, wanted, slack))
        }
        (Value::Object(rule), _) if rule.contains_key("matches") => found
            .as_str()
            .is_some_and(|text| matches(&rule["matches"], text)),
        (Value::Object(rule), Some(number)) => {
            (rule["between"][0].as_f64()..=rule["between"][1].as_f64()).contains(&Some(number))
        }
        (Value::Number(wanted), Some(number)) => {
            (wanted.as_f64().unwrap() - number).abs() <= if wanted.is_f64() { slack } else { 0.0 }
        }
        _ => found == wanted,
    }
}

fn compare(answer: &Value, expected: &Value, tolerance: f64, faults: &mut Vec<String>) {
    let side = |n: usize| {
        Some(expected["scene.bounds.max"][n].as_f64()? - expected["scene.bounds.min"][n].as_f64()?)
    };
    let longest_side = (0..3).filter_map(side).reduce(f64::max);
    for (path, wanted) in expected.as_object().into_iter().flatten() {
        let size = if path.starts_with("scene.bounds") {
            longest_side
        } else {
            wanted.as_f64().map(f64::abs)
        };
        if !is_near(
            &at(answer, path),
            wanted,
            tolerance * size.filter(|&size| size > 0.0).unwrap_or(1.0),
        ) {
            faults.push(format!("{path} is {}, not {wanted}", at(answer, path)));
        }
    }
}

fn compare_picture(folder: &Path, file: &str, render: &Value, faults: &mut Vec<String>) {
    // Windows may refuse to replace a file that is open, so only the name is kept.
    let output = tempfile::NamedTempFile::with_suffix(".png").unwrap();
    let output = output.into_temp_path();
    let own = words(&render["args"]);
    let has_own_camera = own.contains(&"--camera");
    let usual = [
        ["--view", "front"],
        ["--shading", "unlit"],
        ["--background", "#202020"],
        ["--size", "160x160"],
    ];
    let mut usual: Vec<&str> = usual
        .into_iter()
        .filter(|[flag, _]| !own.contains(flag) && (has_own_camera, *flag) != (true, "--view"))
        .flatten()
        .collect();
    if !has_own_camera {
        usual.push("--ortho");
    }
    let run = run_in(
        folder,
        &[
            &["render", file, "-o", output.to_str().unwrap()],
            &usual[..],
            &own,
        ]
        .concat(),
    );
    assert_eq!(run.status, 0, "{}", run.errors);
    let image = image::open(&output).unwrap().into_rgb8();
    let drawn: Vec<[u32; 2]> = image
        .enumerate_pixels()
        .filter(|(.., pixel)| **pixel != image[(0, 0)])
        .map(|(x, y, _)| [x, y])
        .collect();
    assert!(!drawn.is_empty(), "{folder:?} draws nothing");
    for probe in list(&render["pixels"]) {
        let [x, y] = [0, 1].map(|axis| {
            let places = drawn.iter().map(|place| place[axis]);
            let (low, high) = (places.clone().min().unwrap(), places.max().unwrap());
            low + (f64::from(high - low) * probe["at"][axis].as_f64().unwrap()).round() as u32
        });
        let is_off = |n: usize| {
            u64::from(image[(x, y)][n]).abs_diff(probe["color"][n].as_u64().unwrap())
                > probe["within"].as_u64().unwrap_or(12)
        };
        if (0..3).any(is_off) {
            faults.push(format!("the pixel of {probe} is {:?}", image[(x, y)]));
        }
    }
}

fn faults_of(folder: &Path, case: &Value) -> Vec<String> {
    let (file, tolerance) = (
        case["file"].as_str().unwrap(),
        case["tolerance"].as_f64().unwrap_or(1e-4),
    );
    let run = run_in(
        folder,
        &[&["info", file, "--json"], &words(&case["args"])[..]].concat(),
    );
    if let Some(pattern) = case.get("error") {
        let is_refused = run.status == 1 && matches(pattern, &run.errors);
        return if is_refused {
            Vec::new()
        } else {
            vec![format!("no error like {pattern}: {}", run.errors)]
        };
    }
    let (info, mut faults) = (run.json(), Vec::new());
    compare(&info, &case["info"], tolerance, &mut faults);
    if let Some(expected) = case.get("check") {
        compare(
            &run_in(
                folder,
                &[&["check", file, "--json"], &words(&case["check_args"])[..]].concat(),
            )
            .json(),
            expected,
            tolerance,
            &mut faults,
        );
    }
    if let Some(expected) = case.get("diff") {
        let against = case["against"].as_str().unwrap();
        let diff = run_in(folder, &["diff", file, against, "--json"]).json();
        compare(&diff, expected, tolerance, &mut faults);
    }
    let warns_as_it_should = match &case["warning"] {
        Value::Null => true,
        Value::Bool(_) => list(&info["warnings"]).is_empty(),
        pattern => list(&info["warnings"])
            .iter()
            .any(|warning| matches(pattern, warning["message"].as_str().unwrap())),
    };
    faults.extend((!warns_as_it_should).then(|| format!("the warnings are {}", info["warnings"])));
    list(&case["renders"])
        .iter()
        .for_each(|render| compare_picture(folder, file, render, &mut faults));
    faults
}

macro_rules! suites {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check_suite(&stringify!($name).replace('_', "-"));
        }
    )*};
}
suites!(
    obj,
    collada_basic,
    collada,
    collada_animation,
    health,
    print,
    diff,
    stl,
    ply,
    gltf,
    surfaces,
    exporters,
    export,
    gltf_compressed,
    fbx,
    robots
);

#[test]
fn three_mf() {
    check_suite("3mf");
}

fn check_suite(suite: &str) {
    let (mut count, mut faults) = (0, Vec::new());
    for folder in std::fs::read_dir(case(suite))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let listing: Value =
            serde_json::from_slice(&std::fs::read(folder.join("expect.json")).unwrap()).unwrap();
        for case in if listing.is_array() {
            list(&listing)
        } else {
            std::slice::from_ref(&listing)
        } {
            faults.extend(
                faults_of(&folder, case)
                    .iter()
                    .map(|fault| format!("{}: {fault}", folder.display())),
            );
            count += 1;
        }
    }
    assert!(count > 0 && faults.is_empty(), "{}", faults.join("\n"));
}
