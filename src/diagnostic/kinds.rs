//! The kinds of errors and warnings, for programs to match on. Messages are for people, and may change.

/// What sort of fault an [`Error`](super::Error) is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or folder is not there.
    NotFound,
    /// The system could not read or write a file.
    Io,
    /// The file is of a format or version that is not read, or needs a feature that is not.
    Unsupported,
    /// The file is damaged or cut short.
    Malformed,
    /// There is nothing to draw or to write.
    Empty,
    /// A count or the memory is over its limit.
    OverLimit,
    /// The work was cancelled.
    Cancelled,
    /// There is no display, or the graphics driver has refused.
    Graphics,
    /// What was asked for is not possible, whatever the file.
    Usage,
    /// A value is given for a joint that the robot does not have.
    UnknownJoint,
    /// A robot needs a package that is not found.
    MissingPackage,
    /// The stored settings cannot be used.
    Settings,
    /// A bug in meshlens.
    Internal,
}

macro_rules! warning_kinds {
    ($(#[doc = $doc:literal] $kind:ident = $id:literal,)*) => {
        /// What sort of thing a [`Warning`](super::Warning) reports.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum WarningKind {
            $(#[doc = $doc] $kind,)*
        }

        impl WarningKind {
            pub(crate) const ALL: &[Self] = &[$(Self::$kind,)*];

            /// Its name in JSON, which never changes.
            pub fn id(self) -> &'static str {
                match self {
                    $(Self::$kind => $id,)*
                }
            }
        }
    };
}

warning_kinds! {
    /// A face or line has too few corners.
    TooFewCorners = "too_few_corners",
    /// A face uses a position that is not there or not finite.
    BadPosition = "bad_position",
    /// A face uses a normal that is not there or has no direction.
    BadNormal = "bad_normal",
    /// A face uses a texture coordinate that is not there or not finite.
    BadTexcoord = "bad_texcoord",
    /// A polygon crosses itself, so its triangles may not match it.
    TangledPolygon = "tangled_polygon",
    /// Numbers have lost detail in 32 bits.
    LostPrecision = "lost_precision",
    /// A word stands where a number should.
    BadNumber = "bad_number",
    /// A line or record cannot be read.
    BadLine = "bad_line",
    /// A stated count disagrees with the data.
    WrongCount = "wrong_count",
    /// Indices are left over after the last whole face.
    SurplusIndices = "surplus_indices",
    /// The file seems to be cut short.
    Truncated = "truncated",
    /// Text is not in the encoding that the file declares.
    WrongEncoding = "wrong_encoding",
    /// An XML entity is not expanded.
    UnexpandedEntity = "unexpanded_entity",
    /// A mesh or primitive cannot be used.
    BadMesh = "bad_mesh",
    /// A node's transform cannot be used.
    BadTransform = "bad_transform",
    /// A reference leads to nothing.
    BrokenReference = "broken_reference",
    /// References run in a circle.
    Cycle = "cycle",
    /// A unit or up axis cannot be read, or disagrees with the file's.
    UnitOrAxis = "unit_or_axis",
    /// No scene places a geometry.
    Unplaced = "unplaced",
    /// The file holds something that is not drawn or played.
    NotShown = "not_shown",
    /// An animation channel cannot be used.
    BadAnimation = "bad_animation",
    /// A morph cannot be used.
    BadMorph = "bad_morph",
    /// A skin cannot be used.
    BadSkin = "bad_skin",
    /// A joint of a skin is not in the scene.
    MissingJoint = "missing_joint",
    /// Some weights of a skin cannot be used.
    BadWeights = "bad_weights",
    /// A material is used but not defined.
    MissingMaterial = "missing_material",
    /// A material library is not found or cannot be read.
    MissingLibrary = "missing_library",
    /// Materials that would hide the whole model are drawn opaque.
    InvisibleMaterials = "invisible_materials",
    /// A texture is not found.
    MissingTexture = "missing_texture",
    /// A texture is found only under another extension.
    SubstitutedTexture = "substituted_texture",
    /// A texture cannot be decoded.
    UnreadableTexture = "unreadable_texture",
    /// A texture's alpha is not used as transparency.
    IgnoredAlpha = "ignored_alpha",
    /// A linked model is not found or cannot be read.
    MissingModel = "missing_model",
    /// A robot's link or model has no name or that of another, or stands apart from the rest.
    BadLink = "bad_link",
    /// A robot's joint cannot be used as it is written.
    BadJoint = "bad_joint",
    /// The value that a joint is given lies past its limit, or cannot be used.
    JointValue = "joint_value",
    /// A xacro file gives a warning of its own.
    Xacro = "xacro",
    /// An archive holds more models than the one that is shown.
    OtherModels = "other_models",
    /// The format that is written cannot hold something.
    NotWritten = "not_written",
    /// The format that is written has no unit.
    UnitNotWritten = "unit_not_written",
}
