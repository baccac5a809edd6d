//! Works out the value of an expression.

use super::operators::{self, Comparison};
use super::scope::{Property, Scope};
use super::syntax::{self, Argument, Expression};
use super::value::Value;
use super::{Context, Expander, functions, methods};
use crate::diagnostic::{Error, ErrorKind, Result, WarningKind, fail, quoted};

/// The prefixes under which functions and constants can also be reached.
const MODULES: [&str; 3] = ["math", "python", "xacro"];

/// What a byte of an expression, or a step of evaluating one, counts towards the limit of expansion.
const BYTES_PER_STEP: usize = 16;

impl Expander<'_, '_, '_> {
    pub(super) fn evaluate_text(&mut self, text: &str, context: Context) -> Result<Value> {
        self.spend(text.len().saturating_mul(BYTES_PER_STEP))?;

        let outcome =
            syntax::parse(text).and_then(|expression| self.evaluate(&expression, context));
        outcome.map_err(|error| {
            // A fault in a property or a file that the expression uses has its own place.
            if error.kind() != ErrorKind::Malformed || !error.file().is_empty() {
                return error;
            }
            Error::new(
                error.kind(),
                format!(
                    "in the expression {}: {}",
                    quoted(text.as_bytes()),
                    error.message()
                ),
            )
        })
    }

    fn evaluate(&mut self, expression: &Expression, context: Context) -> Result<Value> {
        self.spend(BYTES_PER_STEP)?;
        self.deeper(|this| this.evaluate_here(expression, context))
    }

    /// As `evaluate`, for a value that is then gone through as a whole.
    fn operand(&mut self, expression: &Expression, context: Context) -> Result<Value> {
        let value = self.evaluate(expression, context)?;
        self.spend(value.bytes())?;
        Ok(value)
    }

    fn operands<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e Expression<'e>>,
        context: Context,
    ) -> Result<Vec<Value>> {
        expressions
            .into_iter()
            .map(|expression| self.operand(expression, context))
            .collect()
    }

    /// Counts a value that has just been made.
    fn made(&mut self, value: Result<Value>) -> Result<Value> {
        self.spend(value.as_ref().map_or(0, Value::bytes))?;
        value
    }

    fn evaluate_here(&mut self, expression: &Expression, context: Context) -> Result<Value> {
        match expression {
            Expression::Literal(value) => Ok(value.clone()),
            Expression::Name(name) => self.named(name, context),
            Expression::List(items) => Value::list(self.operands(items, context)?),
            Expression::Comprehension {
                item,
                name,
                source,
                filter,
            } => self.comprehend(item, name, source, filter.as_deref(), context),
            Expression::Not(operand) => {
                Ok(Value::Bool(!self.evaluate(operand, context)?.is_true()))
            }
            Expression::And(sides) => self.short_circuit(sides, false, context),
            Expression::Or(sides) => self.short_circuit(sides, true, context),
            Expression::Arithmetic(operator, sides) => {
                let sides = self.operands(&**sides, context)?;
                self.made(operator.apply(&sides[0], &sides[1]))
            }
            Expression::Comparisons(first, further) => self.compare(first, further, context),
            Expression::Choice {
                condition,
                then,
                otherwise,
            } => {
                let holds = self.evaluate(condition, context)?.is_true();
                self.evaluate(if holds { then } else { otherwise }, context)
            }
            Expression::Attribute(owner, name) => self.attribute(owner, name, context),
            Expression::Index(parts) => {
                let whole = self.evaluate(&parts[0], context)?;
                let key = self.operand(&parts[1], context)?;
                self.look_up(&whole, &key)
            }
            Expression::Slice(parts) => {
                let parts = self.operands(&**parts, context)?;
                operators::slice(&parts[0], &parts[1], &parts[2], &parts[3])
            }
            Expression::Call(callee, arguments) => self.call(callee, arguments, context),
        }
    }

    fn named(&mut self, name: &str, context: Context) -> Result<Value> {
        match self
            .property(name, context.scope)?
            .or_else(|| functions::constant(name))
        {
            Some(value) => Ok(value),
            None => fail!(Malformed, "there is no property named {name}"),
        }
    }

    /// The left side if its truth is `decisive`, else the right side.
    fn short_circuit(
        &mut self,
        [left, right]: &[Expression; 2],
        decisive: bool,
        context: Context,
    ) -> Result<Value> {
        let left = self.evaluate(left, context)?;
        if left.is_true() == decisive {
            Ok(left)
        } else {
            self.evaluate(right, context)
        }
    }

    fn compare(
        &mut self,
        first: &Expression,
        further: &[(Comparison, Expression)],
        context: Context,
    ) -> Result<Value> {
        let mut left = self.operand(first, context)?;
        for (comparison, right) in further {
            let right = self.operand(right, context)?;
            if !comparison.holds(&left, &right)? {
                return Ok(Value::Bool(false));
            }
            left = right;
        }
        Ok(Value::Bool(true))
    }

    fn comprehend(
        &mut self,
        item: &Expression,
        name: &str,
        source: &Expression,
        filter: Option<&Expression>,
        context: Context,
    ) -> Result<Value> {
        let source = self.operand(source, context)?;
        self.spend(size_of::<Scope>())?;
        let inner = Context {
            scope: self.scopes.add(context.scope),
            ..context
        };

        let mut items = Vec::new();
        for value in source.items()? {
            self.spend(name.len())?;
            self.scopes[inner.scope]
                .properties
                .insert(name.to_owned(), Property::Known(value));

            let is_kept = match filter {
                Some(filter) => self.evaluate(filter, inner)?.is_true(),
                None => true,
            };
            if is_kept {
                items.push(self.operand(item, inner)?);
            }
        }
        Value::list(items)
    }

    fn is_module(&self, expression: &Expression, context: Context) -> bool {
        let is_hidden = |name| self.scopes.owner_of_property(context.scope, name).is_some();
        matches!(expression, Expression::Name(name) if MODULES.contains(name) && !is_hidden(name))
    }

    fn attribute(&mut self, owner: &Expression, name: &str, context: Context) -> Result<Value> {
        let found = if self.is_module(owner, context) {
            functions::constant(name)
        } else {
            match self.evaluate(owner, context)? {
                Value::Namespace(scope) => self.property(name, scope)?,
                dict @ Value::Dict(_) => return self.look_up(&dict, &name.into()),
                _ => None,
            }
        };

        match found {
            Some(value) => Ok(value),
            None => fail!(Malformed, "there is no attribute named {name}"),
        }
    }

    /// A look-up in a dictionary goes through its keys, and not through all that they lead to.
    fn look_up(&mut self, whole: &Value, key: &Value) -> Result<Value> {
        self.spend(match whole {
            Value::Dict(dict) => dict.items.len(),
            _ => whole.bytes(),
        })?;
        operators::index(whole, key)
    }

    fn call(
        &mut self,
        callee: &Expression,
        arguments: &[Argument],
        context: Context,
    ) -> Result<Value> {
        let mut positional = Vec::new();
        let mut named = Vec::new();
        for Argument { keyword, value } in arguments {
            let value = self.operand(value, context)?;
            match *keyword {
                Some(keyword) => named.push((Value::from(keyword), value)),
                None => positional.push(value),
            }
        }

        let result = match callee {
            Expression::Name(name) => self.call_function(name, &positional, named, context),
            Expression::Attribute(owner, name) if self.is_module(owner, context) => {
                self.call_function(name, &positional, named, context)
            }
            Expression::Attribute(_, name) if !named.is_empty() => {
                fail!(Malformed, "{name}() takes no named arguments")
            }
            Expression::Attribute(owner, name) => {
                methods::call(&self.operand(owner, context)?, name, &positional)
            }
            _ => fail!(Malformed, "only a function or a method can be called"),
        };
        self.made(result)
    }

    /// Those of xacro's functions that need more than their arguments are here.
    fn call_function(
        &mut self,
        name: &str,
        arguments: &[Value],
        named: Vec<(Value, Value)>,
        context: Context,
    ) -> Result<Value> {
        let words = || {
            arguments
                .iter()
                .map(Value::to_string)
                .collect::<Vec<_>>()
                .join(" ")
        };
        match (name, arguments) {
            ("dict", _) => functions::dict(arguments, named),
            ("message" | "print_location", _) => Ok("".into()),
            ("warning" | "error", _) => {
                self.reader.warn(
                    WarningKind::Xacro,
                    context.at,
                    format!("the description says: {}", words()),
                );
                Ok("".into())
            }
            ("fatal", _) => fail!(Malformed, "the description gives up: {}", words()),
            _ if !named.is_empty() => fail!(Malformed, "{name}() takes no named arguments"),
            ("load_yaml", [file]) => self.load_yaml(file.text()?, context),
            ("arg", [argument]) => Ok(self.argument_named(argument.text()?)?.as_str().into()),
            _ => functions::call(name, arguments),
        }
    }
}
