//! Defines macros and calls them.

use std::rc::Rc;

use super::scope::{Block, Property, Scope, ScopeId};
use super::value::Value;
use super::{Expander, PREFIX, required};
use crate::diagnostic::{Result, fail};
use crate::read::robot::xml::{BYTES_PER_ATTRIBUTE, Element, Field};
use crate::scene::Place;

pub struct Macro {
    parameters: Vec<Parameter>,
    /// Where the parameters are listed.
    at: Place,
    body: Rc<Element>,
}

struct Parameter {
    /// That of a block starts with `*` or `**`.
    name: String,
    /// Whether it takes the caller's property of its name, which is written `^`.
    is_inherited: bool,
    default: Option<String>,
}

impl Parameter {
    fn parse(word: &str) -> Self {
        let Some((name, default)) = word.split_once('=') else {
            return Self {
                name: word.to_owned(),
                is_inherited: false,
                default: None,
            };
        };

        let after_caret = default.strip_prefix('^');
        let default = match after_caret {
            Some(rest) => rest.strip_prefix('|'),
            None => Some(default),
        };

        // Single quotes stay for now, since they also keep a number from being read as one.
        let unquoted = |text: &str| {
            text.strip_prefix('"')
                .and_then(|rest| rest.strip_suffix('"'))
                .unwrap_or(text)
                .to_owned()
        };
        Self {
            name: name.trim_end_matches(':').to_owned(),
            is_inherited: after_caret.is_some(),
            default: default.map(unquoted),
        }
    }
}

/// Splits a list of parameters at the spaces that stand outside quotes and brackets.
fn split_parameters(list: &str) -> impl Iterator<Item = &str> {
    let mut open_quote = None;
    let mut open_brackets = 0_usize;

    let is_separator = move |character: char| {
        match (open_quote, character) {
            (Some(quote), _) if character == quote => open_quote = None,
            (None, '\'' | '"') => open_quote = Some(character),
            (None, '{' | '(') => open_brackets += 1,
            (None, '}' | ')') => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
        character.is_whitespace() && open_quote.is_none() && open_brackets == 0
    };
    list.split(is_separator).filter(|word| !word.is_empty())
}

impl Expander<'_, '_, '_> {
    pub(super) fn define_macro(&mut self, element: &Rc<Element>, scope: ScopeId) -> Result<()> {
        let name = required(element, "name")?.text;
        let name = name.strip_prefix(PREFIX).unwrap_or(name);

        let list = element.attribute("params");
        let text = list.map_or("", |list| list.text).replace(" := ", ":=");
        let parameters: Vec<Parameter> = split_parameters(&text).map(Parameter::parse).collect();
        self.spend(name.len() + text.len() + BYTES_PER_ATTRIBUTE * parameters.len())?;

        let defined = Macro {
            parameters,
            at: list.map_or(element.at, |list| list.at),
            body: element.clone(),
        };
        self.scopes[scope]
            .macros
            .insert(name.to_owned(), Rc::new(defined));
        Ok(())
    }

    pub(super) fn call_macro(
        &mut self,
        name: &str,
        call: &Element,
        caller: ScopeId,
        out: &mut Element,
    ) -> Result<()> {
        let (called, home) = self.find_macro(name, caller)?;
        self.spend(
            size_of::<Scope>()
                + (called.parameters.len() + 1) * (call.attributes.len() + BYTES_PER_ATTRIBUTE),
        )?;
        check_argument_names(name, &called, call)?;

        let mut content = Element::new("", call.at);
        self.expand_content(call, caller, &mut content)?;
        let mut blocks = content.children.into_iter();

        let scope = self.scopes.add(home);
        for parameter in &called.parameters {
            self.spend(parameter.name.len())?;
            let plain_name = parameter.name.trim_start_matches('*').to_owned();

            if parameter.name.starts_with('*') {
                let block = match blocks.next() {
                    Some(block) if parameter.name.starts_with("**") => Block::Content(block),
                    Some(block) => Block::Whole(block),
                    None => fail!(Malformed, "the macro {name} needs a block for {plain_name}"),
                };
                self.scopes[scope].blocks.insert(plain_name, block);
            } else {
                let Some(value) = self.argument(parameter, called.at, call, caller)? else {
                    fail!(Malformed, "the macro {name} needs a value for {plain_name}");
                };
                self.scopes[scope]
                    .properties
                    .insert(plain_name, Property::Known(value));
            }
        }

        if let Some(surplus) = blocks.next() {
            fail!(
                Malformed,
                "the macro {name} has no parameter for the block <{}>",
                surplus.name
            );
        }
        self.expand_content(&called.body, scope, out)
    }

    /// A macro, and the scope that it runs within: the caller's, or the namespace in a name such as `arm.link`.
    fn find_macro(&mut self, name: &str, caller: ScopeId) -> Result<(Rc<Macro>, ScopeId)> {
        let mut home = caller;
        let mut rest = name;
        loop {
            if let Some(found) = self.scopes.macro_named(home, rest) {
                return Ok((found, home));
            }

            self.spend(rest.len())?;
            if let Some((namespace, inner)) = rest.split_once('.')
                && let Some(Value::Namespace(scope)) = self.property(namespace, home)?
            {
                home = scope;
                rest = inner;
            } else {
                fail!(Malformed, "there is no macro named {name}");
            }
        }
    }

    /// What a call gives for a parameter, or else the caller's property, or else the default.
    fn argument(
        &mut self,
        parameter: &Parameter,
        listed_at: Place,
        call: &Element,
        caller: ScopeId,
    ) -> Result<Option<Value>> {
        let name = &parameter.name;
        let given = call.attribute(name);
        if given.is_none()
            && parameter.is_inherited
            && let Some(inherited) = self.property(name, caller)?
        {
            return Ok(Some(inherited));
        }

        let default = parameter.default.as_deref().map(|text| Field {
            name,
            text,
            at: listed_at,
        });
        match given.or(default) {
            Some(field) => Ok(Some(self.value_of(field, caller)?.interpreted())),
            None => Ok(None),
        }
    }
}

fn check_argument_names(name: &str, called: &Macro, call: &Element) -> Result<()> {
    for attribute in &call.attributes {
        let is_parameter = called
            .parameters
            .iter()
            .any(|parameter| parameter.name == attribute.name);
        let names_the_macro = call.name == "xacro:call" && attribute.name == "macro";
        if !(is_parameter || names_the_macro || attribute.name.starts_with("xmlns:")) {
            fail!(
                Malformed,
                "the macro {name} has no parameter named {}",
                attribute.name
            );
        }
    }
    Ok(())
}
