//! xacro, the macro language of ROS descriptions. It is expanded here without Python, and runs no program.
//!
//! Each element of the result keeps the file and line where it was written, even if a macro has placed it.

mod evaluate;
mod functions;
mod include;
mod macros;
mod methods;
mod operators;
mod scope;
mod substitute;
mod syntax;
mod tokens;
mod value;
mod yaml;

use std::path::PathBuf;
use std::rc::Rc;

use foldhash::HashMap;

use super::reader::Reader;
use super::xml::{Attribute, BYTES_PER_ATTRIBUTE, BYTES_PER_ELEMENT, Element, Field};
use crate::diagnostic::{Result, fail};
use crate::limits;
use crate::read::has_extension;
use crate::scene::Place;
use scope::{Block, GLOBAL, Property, ScopeId, Scopes};
use value::Value;

/// Files declare the namespace in three spellings or not at all, so the prefix alone tells xacro's tags.
const PREFIX: &str = "xacro:";

struct Expander<'x, 'r, 'a> {
    reader: &'x mut Reader<'r, 'a>,
    scopes: Scopes,
    arguments: HashMap<String, String>,
    yaml_files: HashMap<PathBuf, Value>,
    depth: usize,
    spent_bytes: usize,
}

/// The scope that some text is evaluated in, and where that text was written.
#[derive(Clone, Copy)]
struct Context {
    scope: ScopeId,
    at: Place,
}

/// A file's root with all xacro in it expanded. A file that uses none comes back as it is.
pub fn expanded(reader: &mut Reader, root: Rc<Element>) -> Result<Rc<Element>> {
    if !(has_extension(reader.path_of(root.at), &["xacro"]) || root.any(&uses_xacro)) {
        return Ok(root);
    }

    let arguments = reader
        .load
        .options
        .robot
        .arguments
        .iter()
        .cloned()
        .collect();
    let mut expander = Expander {
        reader,
        scopes: Scopes::new(),
        arguments,
        yaml_files: HashMap::default(),
        depth: 0,
        spent_bytes: 0,
    };

    // Only a version is read from the root. Its name may use an argument that is declared further down.
    let mut result = Element::new(&root.name, root.at);
    result.attributes.clone_from(&root.attributes);
    expander.expand_content(&root, GLOBAL, &mut result)?;
    Ok(Rc::new(result))
}

fn uses_xacro(element: &Element) -> bool {
    let is_clue = |attribute: &Attribute| {
        attribute.name == "xmlns:xacro" || attribute.value.contains("$(find ")
    };
    element.name.starts_with(PREFIX) || element.attributes.iter().any(is_clue)
}

fn required<'e>(element: &'e Element, attribute: &str) -> Result<Field<'e>> {
    match element.attribute(attribute) {
        Some(field) => Ok(field),
        None => fail!(
            Malformed,
            "<{}> needs the attribute {attribute}",
            element.name
        ),
    }
}

impl Expander<'_, '_, '_> {
    /// Counts what is made or gone through, which bounds both memory and time.
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent_bytes = self.spent_bytes.saturating_add(bytes);
        limits::XACRO_BYTES.check(self.spent_bytes)?;
        self.reader.load.budget.charge(bytes, 1)?;
        self.reader.load.job.check()
    }

    /// Runs one level further down. All recursion passes through here, so that the stack cannot overflow.
    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        limits::XACRO_DEPTH.check(self.depth + 1)?;
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    /// Appends to `out` what the text and the children of an element expand to.
    fn expand_content(
        &mut self,
        element: &Element,
        scope: ScopeId,
        out: &mut Element,
    ) -> Result<()> {
        if let Some(content) = element.content() {
            let text = self.text_of(content, scope)?;
            if !out.text.is_empty() {
                out.text.push(' ');
            }
            out.text.push_str(&text);
        }

        for child in &element.children {
            self.expand(child, scope, out)?;
        }
        Ok(())
    }

    fn expand(&mut self, element: &Rc<Element>, scope: ScopeId, out: &mut Element) -> Result<()> {
        let outcome = self.deeper(|this| {
            this.spend(
                BYTES_PER_ELEMENT
                    + element.name.len()
                    + BYTES_PER_ATTRIBUTE * element.attributes.len(),
            )?;
            match element.name.strip_prefix(PREFIX) {
                Some(directive) => this.obey(directive, element, scope, out),
                None => this.copy(&element.name, element, scope, out),
            }
        });
        outcome.map_err(|error| self.reader.located(error, element.at))
    }

    fn obey(
        &mut self,
        directive: &str,
        element: &Rc<Element>,
        scope: ScopeId,
        out: &mut Element,
    ) -> Result<()> {
        match directive {
            "property" => self.define_property(element, scope),
            "macro" => self.define_macro(element, scope),
            "arg" => self.declare_argument(element, scope),
            "include" => self.include(element, scope, out),
            "insert_block" => self.insert_block(element, scope, out),
            "attribute" => self.add_attribute(element, scope, out),
            "if" | "unless" => {
                if self.condition(required(element, "value")?, scope)? == (directive == "if") {
                    self.expand_content(element, scope, out)?;
                }
                Ok(())
            }
            "element" => {
                let name = self.text_of(required(element, "xacro:name")?, scope)?;
                self.copy(&name, element, scope, out)
            }
            "call" => {
                let name = self.text_of(required(element, "macro")?, scope)?;
                self.call_macro(&name, element, scope, out)
            }
            name => self.call_macro(name, element, scope, out),
        }
    }

    /// Expands an element that is not xacro's.
    fn copy(
        &mut self,
        name: &str,
        element: &Element,
        scope: ScopeId,
        out: &mut Element,
    ) -> Result<()> {
        let mut copy = Element::new(name, element.at);
        for Attribute { name, value, at } in &element.attributes {
            self.spend(name.len())?;
            let value = self.text_of(
                Field {
                    name,
                    text: value,
                    at: *at,
                },
                scope,
            )?;
            copy.attributes.push(Attribute {
                name: name.clone(),
                value,
                at: *at,
            });
        }

        self.expand_content(element, scope, &mut copy)?;
        out.children.push(Rc::new(copy));
        Ok(())
    }

    fn add_attribute(
        &mut self,
        element: &Element,
        scope: ScopeId,
        out: &mut Element,
    ) -> Result<()> {
        out.attributes.push(Attribute {
            name: self.text_of(required(element, "name")?, scope)?,
            value: self.text_of(required(element, "value")?, scope)?,
            at: element.at,
        });
        Ok(())
    }

    fn condition(&mut self, field: Field, scope: ScopeId) -> Result<bool> {
        match self.value_of(field, scope)?.interpreted() {
            Value::Text(text) => fail!(
                Malformed,
                "the condition {} is \"{text}\", which is neither true nor false",
                field.text
            ),
            value => Ok(value.is_true()),
        }
    }

    fn declare_argument(&mut self, element: &Element, scope: ScopeId) -> Result<()> {
        let name = self.text_of(required(element, "name")?, scope)?;
        if !self.arguments.contains_key(&name)
            && let Some(default) = element.attribute("default")
        {
            let value = self.text_of(default, scope)?;
            self.arguments.insert(name, value);
        }
        Ok(())
    }

    fn define_property(&mut self, element: &Rc<Element>, scope: ScopeId) -> Result<()> {
        let name = self.text_of(required(element, "name")?, scope)?;
        let target = match element.word("scope") {
            Some("global") => GLOBAL,
            Some("parent") => self.scopes.caller_of(scope),
            _ => scope,
        };

        if let Some(remove) = element.attribute("remove")
            && self.condition(remove, scope)?
        {
            self.scopes[target].properties.remove(&name);
            return Ok(());
        }

        let field = match (element.attribute("value"), element.attribute("default")) {
            (Some(value), _) => value,
            (None, Some(_)) if self.scopes.owner_of_property(scope, &name).is_some() => {
                return Ok(());
            }
            (None, Some(default)) => default,
            (None, None) => {
                self.scopes[target]
                    .blocks
                    .insert(name, Block::Content(element.clone()));
                return Ok(());
            }
        };

        // A value is worked out on its first use, so that it may use later properties. One for another scope cannot wait.
        let is_lazy = match element.attribute("lazy_eval") {
            Some(lazy) => self.condition(lazy, scope)?,
            None => true,
        };
        let property = if is_lazy && target == scope {
            self.spend(field.text.len())?;
            Property::Written(field.text.to_owned(), field.at)
        } else {
            Property::Known(self.value_of(field, scope)?.interpreted())
        };
        self.scopes[target].properties.insert(name, property);
        Ok(())
    }

    /// The value of a property, if there is one of that name.
    fn property(&mut self, name: &str, scope: ScopeId) -> Result<Option<Value>> {
        self.spend(self.depth)?;
        let Some(owner) = self.scopes.owner_of_property(scope, name) else {
            return Ok(None);
        };

        let (text, at) = match self.scopes[owner].properties[name].clone() {
            Property::Known(value) => return Ok(Some(value)),
            Property::Written(text, at) => (text, at),
            Property::Evaluating => fail!(
                Malformed,
                "the property {name} is defined by itself, in a cycle"
            ),
        };

        self.scopes[owner]
            .properties
            .insert(name.to_owned(), Property::Evaluating);
        let value = self
            .value_of(
                Field {
                    name,
                    text: &text,
                    at,
                },
                owner,
            )?
            .interpreted();
        self.scopes[owner]
            .properties
            .insert(name.to_owned(), Property::Known(value.clone()));
        Ok(Some(value))
    }

    fn insert_block(&mut self, element: &Element, scope: ScopeId, out: &mut Element) -> Result<()> {
        let name = self.text_of(required(element, "name")?, scope)?;
        match self.scopes.block(scope, &name) {
            Some(Block::Whole(block)) => self.expand(&block, scope, out),
            Some(Block::Content(block)) => self.expand_content(&block, scope, out),
            None => fail!(Malformed, "there is no block named {name}"),
        }
    }
}
