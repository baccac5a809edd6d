//! Settles which joint carries each link, which joints follow others, and where each joint starts.

use foldhash::HashMap;

use super::description::{Description, JointDraft};
use super::reader::Reader;
use crate::diagnostic::{Error, ErrorKind, Result, WarningKind};
use crate::scene::Format;
use crate::scene::robot::{Joint, JointKind, Mimic};

/// A longer chain of joints that mimic each other is taken for a cycle.
const LONGEST_MIMIC_CHAIN: usize = 64;

/// For each link, the joint that it hangs from. The other joints close loops, which only SDF allows.
pub fn carriers(reader: &Reader, description: &Description) -> Result<Vec<Option<usize>>> {
    let mut carriers = vec![None; description.links.len()];
    let mut toward_root: Vec<usize> = (0..description.links.len()).collect();

    for (number, joint) in description.joints.iter().enumerate() {
        // A gearbox couples two links that have joints of their own.
        if carriers[joint.child].is_some() || joint.kind == JointKind::Gearbox {
            continue;
        }

        let root = joint.parent.map(|parent| root_of(&mut toward_root, parent));
        if root != Some(joint.child) {
            carriers[joint.child] = Some(number);
            toward_root[joint.child] = root.unwrap_or(joint.child);
        } else if reader.load.scene.format == Format::Urdf {
            let link = &description.links[joint.child].name;
            let message = format!(
                "the joints form a cycle: {} hangs link {link} from itself",
                joint.name
            );
            return Err(reader.located(Error::new(ErrorKind::Malformed, message), joint.at));
        }
    }
    Ok(carriers)
}

/// The find of a union-find, with path halving.
fn root_of(toward_root: &mut [usize], mut link: usize) -> usize {
    while toward_root[link] != link {
        toward_root[link] = toward_root[toward_root[link]];
        link = toward_root[link];
    }
    link
}

/// For each joint, what it follows. One whose leader cannot be found is free, with a warning.
pub fn mimics(reader: &mut Reader, joints: &[JointDraft]) -> Vec<Option<Mimic>> {
    let named = joints
        .iter()
        .enumerate()
        .map(|(number, joint)| (joint.name.as_str(), number));
    let numbers: HashMap<&str, usize> = named.rev().collect();

    let mimic_of = |(number, joint): (usize, &JointDraft)| {
        joint.mimic.as_ref()?;
        let warn = |cause: &String| {
            reader.warn(
                WarningKind::BadJoint,
                joint.at,
                format!("joint {} mimics nothing: {cause}", joint.name),
            );
        };
        follow_to_leader(joints, &numbers, number)
            .inspect_err(warn)
            .ok()
    };
    joints.iter().enumerate().map(mimic_of).collect()
}

/// Folds a chain of mimics into one step.
fn follow_to_leader(
    joints: &[JointDraft],
    numbers: &HashMap<&str, usize>,
    follower: usize,
) -> Result<Mimic, String> {
    let mut whole = Mimic {
        leader: follower,
        multiplier: 1.0,
        offset: 0.0,
    };

    for _ in 0..=LONGEST_MIMIC_CHAIN {
        let Some(step) = &joints[whole.leader].mimic else {
            return Ok(whole);
        };
        let Some(&leader) = numbers.get(step.leader.as_str()) else {
            return Err(format!("there is no joint named \"{}\"", step.leader));
        };

        whole = Mimic {
            leader,
            multiplier: whole.multiplier * step.multiplier,
            offset: whole.multiplier * step.offset + whole.offset,
        };
        if !(whole.multiplier.is_finite() && whole.offset.is_finite()) {
            return Err("its multiplier is too large".to_owned());
        }
    }
    Err("its leaders form a cycle".to_owned())
}

/// Each joint at 0 or at the limit nearest to it, unless the user has set it. Mimics are left to follow later.
pub fn starting_values(reader: &mut Reader, joints: &[Joint]) -> Vec<f64> {
    let mut values: Vec<f64> = joints.iter().map(Joint::home_value).collect();

    for (name, value) in &reader.load.options.robot.joints {
        let Some(number) = joints.iter().position(|joint| joint.name == *name) else {
            reader
                .load
                .warnings
                .add_about(WarningKind::JointValue, name, 0, || {
                    format!("there is no joint named {name}")
                });
            continue;
        };

        let joint = &joints[number];
        if joint.is_free() {
            values[number] = *value;
        }
        if let Some(objection) = objection_to(*value, joint, joints) {
            reader.warn(
                WarningKind::JointValue,
                joint.place,
                format!("joint {name} {objection}"),
            );
        }
    }
    values
}

fn objection_to(value: f64, joint: &Joint, joints: &[Joint]) -> Option<String> {
    if let Some(mimic) = &joint.mimic {
        return Some(format!(
            "is not set: it follows {}",
            joints[mimic.leader].name
        ));
    }
    if joint.kind.motion().is_none() {
        return Some(format!(
            "is not set: a {} joint stays at its origin",
            joint.kind.name()
        ));
    }
    if joint.parameter.is_none() {
        return Some(
            "is not set: it closes a loop, and another joint carries its child".to_owned(),
        );
    }

    let nearest = joint.clamped(value);
    (nearest != value).then(|| format!("is set to {value}, past its limit of {nearest}"))
}
