//! The terms of the Stats tab, each with the tooltip that explains it.

#[derive(Clone, Copy)]
pub struct Term {
    pub name: &'static str,
    pub meaning: &'static str,
}

pub const SIZE: Term = Term {
    name: "Size",
    meaning: "The sides of the box around the model, along X, Y and Z.",
};

pub const AREA: Term = Term {
    name: "Area",
    meaning: "The area of all faces, in the pose that is shown.",
};

pub const VOLUME: Term = Term {
    name: "Volume",
    meaning: "The space that the faces enclose. Only a watertight model has one.",
};

pub const POSITIONS: Term = Term {
    name: "Positions",
    meaning: "The points in space that the file lists. Modelling programs call these vertices.",
};

pub const TEXCOORDS: Term = Term {
    name: "Texcoords",
    meaning: "The texture coordinates (UVs) that the file lists. They say where an image lies on a face.",
};

pub const NORMALS: Term = Term {
    name: "Normals",
    meaning: "The directions that the file lists for lighting its faces.",
};

pub const FACES: Term = Term {
    name: "Faces",
    meaning: "Polygons as the file writes them, before they are cut into triangles.",
};

pub const VERTICES: Term = Term {
    name: "Vertices",
    meaning: "The entries of the vertex buffers. A position counts again for each further normal or texcoord that it has, and in flat buffers for each corner.",
};

pub const INDICES: Term = Term {
    name: "Indices",
    meaning: "The entries of the index buffers, three for a triangle. Flat buffers have none.",
};

pub const TRIANGLES: Term = Term {
    name: "Triangles",
    meaning: "The triangles that are stored. A shape counts once, however often it is placed.",
};

pub const DEDUPLICATION: Term = Term {
    name: "Deduplication",
    meaning: "What is gained by storing equal vertices once, compared with flat buffers.",
};

pub const FLAT_MEMORY: Term = Term {
    name: "As flat buffers",
    meaning: "What the geometry would take with a vertex for every corner, and no indices.",
};

pub const MEMORY: Term = Term {
    name: "Memory",
    meaning: "What the vertices, indices and textures take on the GPU.",
};

pub const TEXTURE_MEMORY: Term = Term {
    name: "Of that, textures",
    meaning: "Four bytes a pixel and a third more for mipmaps, however small the image files are.",
};

pub const SHAPES: Term = Term {
    name: "Shapes",
    meaning: "Pieces of geometry, each of which is stored once.",
};

pub const INSTANCES: Term = Term {
    name: "Instances",
    meaning: "How often shapes are placed in the scene.",
};

pub const DRAWN_TRIANGLES: Term = Term {
    name: "Triangles of all instances",
    meaning: "The triangles that are drawn. A shape counts each time that it is placed.",
};

pub const LINES: Term = Term {
    name: "Lines",
    meaning: "The line segments that are drawn.",
};

pub const POINTS: Term = Term {
    name: "Points",
    meaning: "The single points that are drawn, as in a scanned cloud.",
};

pub const DRAW_CALLS: Term = Term {
    name: "Draw calls",
    meaning: "How many batches the GPU got for the last frame. Small parts share one.",
};

pub const LOAD_TIME: Term = Term {
    name: "Load time",
    meaning: "How long it took to read the model, without decoding its textures.",
};

pub const FRAME_TIME: Term = Term {
    name: "Frame time",
    meaning: "How long the last frame at full detail took to draw, without refining it.",
};
