//! The formats that are known but not read, each with the way from it to one that is.

use std::path::Path;

use super::paths::has_extension;
use crate::diagnostic::{Error, ErrorKind};

#[derive(Debug, PartialEq)]
pub struct ForeignFormat {
    /// Completes "this is …".
    name: &'static str,
    advice: &'static str,
    /// Bytes that only such a file starts with.
    signatures: &'static [&'static [u8]],
    extensions: &'static [&'static str],
}

const FROM_SCENE: &str = "export it as glTF or FBX from the program that made it";
const FROM_CAD: &str = "export a mesh of it as STL, 3MF or OBJ from a CAD program, such as FreeCAD";
const FROM_MESH: &str = "export it as PLY or OBJ, as MeshLab can";
const FROM_POINTS: &str = "export it as PLY, as CloudCompare can";
const THROUGH_BLENDER: &str = "import it into Blender, and export it as glTF";
const UNPACK: &str = "unpack it first";
const NO_MODEL: &str = "open the model that goes with it instead";

const fn format(
    name: &'static str,
    advice: &'static str,
    signatures: &'static [&'static [u8]],
    extensions: &'static [&'static str],
) -> ForeignFormat {
    ForeignFormat {
        name,
        advice,
        signatures,
        extensions,
    }
}

// These are told by more than their first bytes.
pub const IFC: ForeignFormat = format(
    "IFC",
    "convert it to glTF or OBJ, as IfcConvert can",
    &[],
    &["ifc"],
);
pub const THREE_DS: ForeignFormat = format("3DS", FROM_MESH, &[], &["3ds"]);
pub const X3D: ForeignFormat = format("X3D", FROM_MESH, &[], &["x3d", "x3dv", "x3db"]);
pub const AMF: ForeignFormat = format(
    "AMF",
    "export it as 3MF or STL from a slicer",
    &[],
    &["amf"],
);
pub const TAR: ForeignFormat = format("a tar archive", UNPACK, &[], &[]);
pub const KML: ForeignFormat = format(
    "KML outside a KMZ",
    "open the COLLADA file that it links",
    &[],
    &[],
);
pub const MATERIAL_LIBRARY: ForeignFormat =
    format("a material library without its OBJ", NO_MODEL, &[], &[]);

#[rustfmt::skip]
const FOREIGN_FORMATS: &[ForeignFormat] = &[
    IFC,
    THREE_DS,
    X3D,
    AMF,
    format("a Blender file", "export it from Blender as glTF", &[b"BLENDER"], &["blend"]),
    format("a 3ds Max scene", FROM_SCENE, &[], &["max"]),
    format("a Maya scene", FROM_SCENE, &[b"//Maya ASCII"], &["ma", "mb"]),
    format("a Cinema 4D scene", FROM_SCENE, &[], &["c4d"]),
    format("a LightWave object", FROM_SCENE, &[], &["lwo", "lws"]),
    format("a ZBrush file", "export it from ZBrush as OBJ or FBX", &[], &["ztl", "zpr"]),
    format("a SketchUp file", "export it from SketchUp as COLLADA or glTF", &[b"\xff\xfe\xff\x0eS\0k\0"], &["skp"]),
    format("a Rhino file", "export it from Rhino as glTF or OBJ", &[b"3D Geometry File"], &["3dm"]),
    format("a Revit file", "export it from Revit as FBX", &[], &["rvt", "rfa"]),
    format("USD", THROUGH_BLENDER, &[b"#usda", b"PXR-USDC"], &["usd", "usda", "usdc", "usdz"]),
    format("Alembic", THROUGH_BLENDER, &[b"Ogawa"], &["abc"]),
    format("a DirectX model", FROM_SCENE, &[b"xof 0"], &[]),
    format("a Quake model", FROM_SCENE, &[b"IDPO", b"IDP2", b"IDP3", b"MD5Version"], &[]),
    format("a MikuMikuDance model", FROM_SCENE, &[b"PMX "], &["pmx", "pmd"]),
    format("a MagicaVoxel file", "export it from MagicaVoxel as OBJ or PLY", &[b"VOX "], &["vox"]),
    format("STEP", FROM_CAD, &[b"ISO-10303"], &["step", "stp"]),
    format("IGES", FROM_CAD, &[], &["iges", "igs"]),
    format("an Open CASCADE shape", FROM_CAD, &[b"DBRep_DrawableShape"], &["brep"]),
    format("an AutoCAD drawing", FROM_CAD, &[b"AC10", b"AutoCAD Binary DXF"], &["dwg", "dxf"]),
    format("a FreeCAD document", FROM_CAD, &[], &["fcstd"]),
    format("a SolidWorks file", "export it from SolidWorks as STL or 3MF", &[], &["sldprt", "sldasm"]),
    format("an Inventor file", "export it from Inventor as STL or OBJ", &[], &["ipt", "iam"]),
    format("a Fusion file", "export it from Fusion as 3MF, STL or OBJ", &[], &["f3d", "f3z"]),
    format("an OpenSCAD script", "export it from OpenSCAD as STL or 3MF", &[], &["scad"]),
    format("G-code", "open the STL or 3MF that it was sliced from", &[b"GCDE"], &["gcode", "bgcode"]),
    format("VRML", FROM_MESH, &[b"#VRML"], &["wrl", "vrml"]),
    format("OFF", FROM_MESH, &[b"OFF", b"COFF", b"NOFF"], &["off"]),
    format("VTK", "export it as PLY or STL, as ParaView can", &[b"# vtk DataFile"], &["vtk", "vtp", "vtu"]),
    format("Draco outside glTF", "convert it to PLY or OBJ with draco_decoder", &[b"DRACO"], &["drc"]),
    format("LAS", FROM_POINTS, &[b"LASF"], &["las", "laz"]),
    format("E57", FROM_POINTS, &[b"ASTM-E57"], &["e57"]),
    format("a list of points", FROM_POINTS, &[b"# .PCD"], &["pcd", "pts", "xyz"]),
    format("a 3ds Max or other compound file", FROM_SCENE, &[b"\xd0\xcf\x11\xe0"], &[]),
    format("PDF", NO_MODEL, &[b"%PDF"], &[]),
    format("a PNG image", NO_MODEL, &[b"\x89PNG"], &[]),
    format("a JPEG image", NO_MODEL, &[b"\xff\xd8\xff"], &[]),
    format("a RAR archive", UNPACK, &[b"Rar!"], &[]),
    format("a 7-Zip archive", UNPACK, &[b"7z\xbc\xaf"], &[]),
    format("an xz archive", UNPACK, &[b"\xfd7zXZ"], &[]),
    format("a Zstandard archive", UNPACK, &[b"\x28\xb5\x2f\xfd"], &[]),
];

pub fn by_extension(path: &Path) -> Option<&'static ForeignFormat> {
    FOREIGN_FORMATS
        .iter()
        .find(|format| has_extension(path, format.extensions))
}

pub fn by_signature(head: &[u8], path: &Path) -> Option<&'static ForeignFormat> {
    let format = FOREIGN_FORMATS.iter().find(|format| {
        format
            .signatures
            .iter()
            .any(|signature| head.starts_with(signature))
    })?;

    // A signature may be only that of a container: Blender packs its files with Zstandard.
    match format.extensions {
        [] => by_extension(path).or(Some(format)),
        _ => Some(format),
    }
}

impl ForeignFormat {
    pub fn error(&self) -> Error {
        self.error_after("this is")
    }

    pub fn error_in_archive(&self) -> Error {
        self.error_after("the archive holds")
    }

    fn error_after(&self, start: &str) -> Error {
        let Self { name, advice, .. } = self;
        let message = format!("{start} {name}, a format that meshlens does not read; {advice}");
        Error::new(ErrorKind::Unsupported, message)
    }
}
