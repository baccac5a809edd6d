//! Replaces `${expression}` and `$(command)` in text.

use std::path::Path;

use super::scope::ScopeId;
use super::value::Value;
use super::{Context, Expander};
use crate::diagnostic::{Result, fail, quoted};
use crate::read::robot::xml::Field;

/// A stretch of text up to the next substitution, or what stands in the brackets of one.
enum Piece<'t> {
    Plain(&'t str),
    Expression(&'t str),
    Command(&'t str),
}

/// The first piece of a text that is not empty, and the rest.
fn split_piece(text: &str) -> Result<(Piece<'_>, &str)> {
    let after_dollars = text.trim_start_matches('$');
    let dollars = text.len() - after_dollars.len();

    if dollars == 0 || !after_dollars.starts_with(['{', '(']) {
        let end = after_dollars
            .find('$')
            .map_or(text.len(), |next| dollars + next);
        return Ok((Piece::Plain(&text[..end]), &text[end..]));
    }

    // A further dollar sign escapes the bracket.
    let inner = &after_dollars[1..];
    if dollars > 1 {
        return Ok((Piece::Plain(&text[1..=dollars]), inner));
    }

    let is_expression = after_dollars.starts_with('{');
    let end = if is_expression {
        inner.find('}')
    } else {
        closing_parenthesis(inner)
    };
    let Some(end) = end else {
        fail!(
            Malformed,
            "the bracket in {} is not closed",
            quoted(text.as_bytes())
        );
    };
    let piece = if is_expression {
        Piece::Expression(&inner[..end])
    } else {
        Piece::Command(&inner[..end])
    };
    Ok((piece, &inner[end + 1..]))
}

fn closing_parenthesis(text: &str) -> Option<usize> {
    let mut open = 1_usize;
    text.find(|character| {
        match character {
            '(' => open += 1,
            ')' => open -= 1,
            _ => {}
        }
        open == 0
    })
}

impl Expander<'_, '_, '_> {
    /// A field that is one expression and nothing else keeps that expression's type.
    pub(super) fn value_of(&mut self, field: Field, scope: ScopeId) -> Result<Value> {
        let outcome = self.substitute(
            field.text,
            Context {
                scope,
                at: field.at,
            },
        );
        outcome.map_err(|error| self.reader.located(error, field.at))
    }

    pub(super) fn text_of(&mut self, field: Field, scope: ScopeId) -> Result<String> {
        let value = self.value_of(field, scope)?;
        self.spend(value.bytes())?;
        Ok(value.to_string())
    }

    fn substitute(&mut self, text: &str, context: Context) -> Result<Value> {
        self.spend(text.len())?;
        let mut joined = String::new();
        let mut rest = text;

        while !rest.is_empty() {
            let is_first = rest.len() == text.len();
            let (piece, after) = split_piece(rest)?;
            rest = after;

            let value = match piece {
                Piece::Plain(plain) => Value::from(plain),
                Piece::Expression(inner) => {
                    let expression = self.substitute_within(inner, context)?;
                    self.evaluate_text(&expression, context)?
                }
                Piece::Command(inner) => {
                    let command = self.substitute_within(inner, context)?;
                    self.command(command.trim(), context)?
                }
            };
            if is_first && rest.is_empty() {
                return Ok(value);
            }

            self.spend(value.bytes())?;
            joined += &value.to_string();
        }
        Ok(Value::from(joined.as_str()))
    }

    fn substitute_within(&mut self, inner: &str, context: Context) -> Result<String> {
        let value = self.deeper(|this| this.substitute(inner, context))?;
        self.spend(value.bytes())?;
        Ok(value.to_string())
    }

    fn command(&mut self, command: &str, context: Context) -> Result<Value> {
        let (name, rest) = command.split_once(' ').unwrap_or((command, ""));
        let rest = rest.trim();

        let text = match name {
            "eval" => return self.evaluate_text(rest, context),
            "arg" => self.argument_named(rest)?,
            "find" | "find-pkg-share" => self.package_path(rest, context),
            "dirname" => {
                let file = self
                    .reader
                    .load
                    .files
                    .rooted(self.reader.path_of(context.at));
                self.absolute(file.parent().unwrap_or(&file))
            }
            "cwd" => self.absolute(Path::new(".")),
            "env" => match std::env::var(rest) {
                Ok(value) => value,
                Err(_) => fail!(Malformed, "the environment variable {rest} is not set"),
            },
            "optenv" => {
                let (variable, default) = rest.split_once(' ').unwrap_or((rest, ""));
                std::env::var(variable).unwrap_or_else(|_| default.trim().to_owned())
            }
            _ => fail!(
                Malformed,
                "$({name}) is not known; there are arg, find, env, optenv, dirname, cwd and eval"
            ),
        };
        Ok(Value::from(text.as_str()))
    }

    pub(super) fn argument_named(&self, name: &str) -> Result<String> {
        match self.arguments.get(name) {
            Some(value) => Ok(value.clone()),
            None => fail!(
                Malformed,
                "the argument {name} has no value; --arg {name}=VALUE gives it one"
            ),
        }
    }

    /// A package that is not found becomes its `package://` name, so that it costs only what is needed from it.
    fn package_path(&self, package: &str, context: Context) -> String {
        match self
            .reader
            .load
            .files
            .package_folder(package, self.reader.path_of(context.at))
        {
            Some(folder) => self.absolute(&folder),
            None => format!("package://{package}"),
        }
    }

    /// A spelling of a folder that means the same in whatever file it stands. In an archive, `/` is the archive's top.
    fn absolute(&self, folder: &Path) -> String {
        let path = Path::new("/").join(self.reader.load.files.identity(folder));
        let path = path.to_string_lossy();

        // Windows marks a canonical path with a prefix that would be taken for the name of another host.
        path.trim_start_matches(r"\\?\")
            .trim_end_matches('/')
            .to_owned()
    }
}
