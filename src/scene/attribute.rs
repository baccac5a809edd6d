//! The one list of a geometry's vertex arrays, for the work that treats them all alike.

use std::ops::Range;

use bytemuck::{Pod, cast_slice};

use super::Geometry;
use crate::job;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attribute {
    Position,
    Normal,
    Color,
    FineColor,
    Tangent,
    Point,
    /// With the number of its set.
    Texcoord(usize),
}

/// A vertex array of any type. In every attribute, a value of all zeros stands for none.
pub trait Column: Send + Sync {
    fn bytes(&self) -> &[u8];

    fn item_bytes(&self) -> usize;

    /// Lengthens it with zeros, unless the attribute is absent.
    fn pad_to(&mut self, length: usize);

    /// Keeps the values of the vertices that are their own `first`.
    fn compact(&mut self, first: &[u32]);

    /// Becomes the values of some vertices of a column of the same type, unless that is absent.
    fn gather_from(&mut self, source: &dyn Column, vertices: &[u32]);

    /// Appends the values of some vertices of a column of the same type, unless that is absent.
    fn extend_from(&mut self, source: &dyn Column, vertices: Range<usize>);

    fn count(&self) -> usize {
        self.bytes().len() / self.item_bytes()
    }
}

impl<T: Pod + Send + Sync> Column for Vec<T> {
    fn bytes(&self) -> &[u8] {
        cast_slice(self)
    }

    fn item_bytes(&self) -> usize {
        size_of::<T>()
    }

    fn pad_to(&mut self, length: usize) {
        if !self.is_empty() {
            self.resize(length, T::zeroed());
        }
    }

    fn compact(&mut self, first: &[u32]) {
        let mut kept = 0;
        for vertex in 0..self.len() {
            self[kept] = self[vertex];
            kept += usize::from(first[vertex] as usize == vertex);
        }

        self.truncate(kept);
        self.shrink_to_fit();
    }

    fn gather_from(&mut self, source: &dyn Column, vertices: &[u32]) {
        let values: &[T] = cast_slice(source.bytes());
        if !values.is_empty() {
            *self = job::collect(vertices.len(), |n| values[vertices[n] as usize]);
        }
    }

    fn extend_from(&mut self, source: &dyn Column, vertices: Range<usize>) {
        let values: &[T] = cast_slice(source.bytes());
        self.extend(values.get(vertices).unwrap_or_default());
    }
}

impl Geometry {
    /// All vertex arrays, the absent ones too.
    pub fn columns(&self) -> impl Iterator<Item = (Attribute, &dyn Column)> {
        let fixed: [(Attribute, &dyn Column); 7] = [
            (Attribute::Position, &self.positions),
            (Attribute::Normal, &self.normals),
            (Attribute::Color, &self.colors),
            (Attribute::FineColor, &self.fine_colors),
            (Attribute::Tangent, &self.tangents),
            (Attribute::Point, &self.points),
            (Attribute::Texcoord(0), &self.texcoords),
        ];
        let further = self.further_texcoords.iter().map(|set| set as &dyn Column);

        fixed
            .into_iter()
            .chain((1..).map(Attribute::Texcoord).zip(further))
    }

    /// In the order of [`Self::columns`].
    pub fn columns_mut(&mut self) -> impl Iterator<Item = &mut dyn Column> {
        let fixed: [&mut dyn Column; 7] = [
            &mut self.positions,
            &mut self.normals,
            &mut self.colors,
            &mut self.fine_colors,
            &mut self.tangents,
            &mut self.points,
            &mut self.texcoords,
        ];
        let further = self
            .further_texcoords
            .iter_mut()
            .map(|set| set as &mut dyn Column);

        fixed.into_iter().chain(further)
    }

    /// The arrays that go to the GPU.
    pub fn uploaded_columns(&self) -> impl Iterator<Item = (Attribute, &dyn Column)> {
        self.columns().filter(|(attribute, column)| {
            !matches!(attribute, Attribute::Point | Attribute::FineColor)
                && !column.bytes().is_empty()
        })
    }

    /// A geometry with the same columns, and no vertices.
    pub fn emptied(&self) -> Self {
        Self {
            further_texcoords: vec![Vec::new(); self.further_texcoords.len()],
            ..Self::default()
        }
    }
}
