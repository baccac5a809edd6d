//! The names that xacro knows. Scoping is dynamic: a macro sees all that its caller sees.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use foldhash::HashMap;

use super::macros::Macro;
use super::value::Value;
use crate::read::robot::xml::Element;
use crate::scene::Place;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScopeId(usize);

pub const GLOBAL: ScopeId = ScopeId(0);

#[derive(Clone)]
pub enum Property {
    /// Not used yet.
    Written(String, Place),
    Evaluating,
    Known(Value),
}

#[derive(Clone)]
pub enum Block {
    /// The element itself is inserted.
    Whole(Rc<Element>),
    /// What it holds is inserted.
    Content(Rc<Element>),
}

#[derive(Default)]
pub struct Scope {
    parent: Option<ScopeId>,
    /// Whether it holds a file that was included with `ns`.
    pub is_namespace: bool,
    pub properties: HashMap<String, Property>,
    pub blocks: HashMap<String, Block>,
    pub macros: HashMap<String, Rc<Macro>>,
}

pub struct Scopes(Vec<Scope>);

impl Scopes {
    pub fn new() -> Self {
        Self(vec![Scope::default()])
    }

    pub fn add(&mut self, parent: ScopeId) -> ScopeId {
        self.0.push(Scope {
            parent: Some(parent),
            ..Scope::default()
        });
        ScopeId(self.0.len() - 1)
    }

    /// A scope and those around it, from the inside out.
    fn outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    /// What `scope="parent"` means.
    pub fn caller_of(&self, scope: ScopeId) -> ScopeId {
        self.outward(scope)
            .skip(1)
            .find(|&outer| !self[outer].is_namespace)
            .unwrap_or(GLOBAL)
    }

    pub fn owner_of_property(&self, scope: ScopeId, name: &str) -> Option<ScopeId> {
        self.outward(scope)
            .find(|&outer| self[outer].properties.contains_key(name))
    }

    pub fn block(&self, scope: ScopeId, name: &str) -> Option<Block> {
        self.outward(scope)
            .find_map(|outer| self[outer].blocks.get(name).cloned())
    }

    pub fn macro_named(&self, scope: ScopeId, name: &str) -> Option<Rc<Macro>> {
        self.outward(scope)
            .find_map(|outer| self[outer].macros.get(name).cloned())
    }
}

impl Index<ScopeId> for Scopes {
    type Output = Scope;

    fn index(&self, scope: ScopeId) -> &Scope {
        &self.0[scope.0]
    }
}

impl IndexMut<ScopeId> for Scopes {
    fn index_mut(&mut self, scope: ScopeId) -> &mut Scope {
        &mut self.0[scope.0]
    }
}
