//! The kinds of findings and warnings that `check` reports.

use clap::builder::PossibleValuesParser;

use crate::diagnostic::WarningKind;
use crate::inspect::health::Defect;
use crate::inspect::robot::FaultKind;

/// Textures that are not where their names say. They count only when asked for, since meshlens does find them.
pub const FALLBACK_TEXTURES: &str = "fallback_textures";

/// Kinds that report one fault twice. Naming either names both.
const TWINS: [[&str; 2]; 4] = [
    ["open_edges", "holes"],
    ["missing_textures", "missing_texture"],
    ["bad_normals", "bad_normal"],
    ["missing_mesh", "missing_model"],
];

#[derive(clap::Args)]
pub struct Choice {
    /// Report only these kinds of findings and warnings, such as holes,missing_textures
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = any_kind(), hide_possible_values = true)]
    only: Vec<String>,
    /// Leave out these kinds; a wrong name lists them all
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = any_kind(), hide_possible_values = true)]
    ignore: Vec<String>,
    /// Report textures that are found only by a fallback rule, which other programs may lack
    #[arg(long)]
    exact_paths: bool,
}

fn any_kind() -> PossibleValuesParser {
    let defects = Defect::ALL.into_iter().chain(Defect::FOR_PRINT);
    let kinds = defects
        .map(Defect::id)
        .chain([FALLBACK_TEXTURES])
        .chain(FaultKind::ALL.map(FaultKind::id))
        .chain(WarningKind::ALL.iter().map(|kind| kind.id()));
    PossibleValuesParser::new(kinds)
}

fn names(list: &[String], kind: &str) -> bool {
    let are_twins = |name: &str| TWINS.contains(&[name, kind]) || TWINS.contains(&[kind, name]);
    list.iter().any(|name| name == kind || are_twins(name))
}

impl Choice {
    /// Whether `--only` names it.
    pub fn asks_for(&self, kind: &str) -> bool {
        names(&self.only, kind)
    }

    pub fn includes(&self, kind: &str) -> bool {
        let is_included = match kind {
            FALLBACK_TEXTURES => self.exact_paths,
            _ => self.only.is_empty(),
        };
        (is_included || self.asks_for(kind)) && !names(&self.ignore, kind)
    }
}
