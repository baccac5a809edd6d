//! Parses the part of Python's expressions that descriptions use, by precedence climbing.

use super::operators::{Arithmetic, Comparison};
use super::tokens::{Token, tokenize};
use super::value::Value;
use crate::diagnostic::{Result, fail};
use crate::limits;

pub enum Expression<'t> {
    Literal(Value),
    Name(&'t str),
    List(Vec<Self>),
    /// `[item for name in source if filter]`
    Comprehension {
        item: Box<Self>,
        name: &'t str,
        source: Box<Self>,
        filter: Option<Box<Self>>,
    },
    Not(Box<Self>),
    And(Box<[Self; 2]>),
    Or(Box<[Self; 2]>),
    Arithmetic(Arithmetic, Box<[Self; 2]>),
    /// A chain such as `a < b <= c`.
    Comparisons(Box<Self>, Vec<(Comparison, Self)>),
    Choice {
        condition: Box<Self>,
        then: Box<Self>,
        otherwise: Box<Self>,
    },
    Attribute(Box<Self>, &'t str),
    Index(Box<[Self; 2]>),
    /// What is sliced, then the start, the end and the step.
    Slice(Box<[Self; 4]>),
    Call(Box<Self>, Vec<Argument<'t>>),
}

pub struct Argument<'t> {
    pub keyword: Option<&'t str>,
    pub value: Expression<'t>,
}

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Choice,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Sign,
    Power,
}

/// Each operator with its precedence, and with that of its right side.
const ARITHMETIC: [(&str, Arithmetic, Precedence, Precedence); 7] = [
    ("+", Arithmetic::Add, Precedence::Sum, Precedence::Product),
    (
        "-",
        Arithmetic::Subtract,
        Precedence::Sum,
        Precedence::Product,
    ),
    (
        "*",
        Arithmetic::Multiply,
        Precedence::Product,
        Precedence::Sign,
    ),
    (
        "/",
        Arithmetic::Divide,
        Precedence::Product,
        Precedence::Sign,
    ),
    (
        "//",
        Arithmetic::FloorDivide,
        Precedence::Product,
        Precedence::Sign,
    ),
    (
        "%",
        Arithmetic::Remainder,
        Precedence::Product,
        Precedence::Sign,
    ),
    ("**", Arithmetic::Power, Precedence::Power, Precedence::Sign),
];

const COMPARISONS: [(&[&str], Comparison); 10] = [
    (&["=="], Comparison::Equal),
    (&["!="], Comparison::Unequal),
    (&["<"], Comparison::Less),
    (&["<="], Comparison::AtMost),
    (&[">"], Comparison::Greater),
    (&[">="], Comparison::AtLeast),
    (&["in"], Comparison::In),
    (&["not", "in"], Comparison::NotIn),
    (&["is", "not"], Comparison::Unequal),
    (&["is"], Comparison::Equal),
];

struct Parser<'t> {
    tokens: Vec<Token<'t>>,
    next: usize,
    depth: usize,
}

pub fn parse(text: &str) -> Result<Expression<'_>> {
    let mut parser = Parser {
        tokens: tokenize(text)?,
        next: 0,
        depth: 0,
    };
    let expression = parser.expression(Precedence::Choice)?;
    if parser.next < parser.tokens.len() {
        return parser.refuse("an operator");
    }
    Ok(expression)
}

impl<'t> Parser<'t> {
    /// Whether the token `ahead` places on is a certain sign or keyword.
    fn sees(&self, ahead: usize, wanted: &str) -> bool {
        matches!(self.tokens.get(self.next + ahead), Some(Token::Word(own) | Token::Sign(own)) if *own == wanted)
    }

    fn take(&mut self, wanted: &str) -> bool {
        let is_there = self.sees(0, wanted);
        self.next += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        if self.take(wanted) {
            Ok(())
        } else {
            self.refuse(wanted)
        }
    }

    fn refuse<T>(&self, wanted: &str) -> Result<T> {
        match self.tokens.get(self.next) {
            Some(Token::Literal(value)) => value.refuse(wanted),
            Some(Token::Word(found) | Token::Sign(found)) => {
                fail!(Malformed, "{found} stands where {wanted} is needed")
            }
            None => fail!(Malformed, "it ends where {wanted} is needed"),
        }
    }

    fn name(&mut self) -> Result<&'t str> {
        let Some(&Token::Word(name)) = self.tokens.get(self.next) else {
            return self.refuse("a name");
        };
        self.next += 1;
        Ok(name)
    }

    /// An expression whose operators all bind at least as tightly as `least`.
    fn expression(&mut self, least: Precedence) -> Result<Expression<'t>> {
        self.depth += 1;
        limits::ROBOT_DEPTH.check(self.depth)?;

        let mut left = self.operand()?;
        loop {
            let arithmetic = ARITHMETIC
                .into_iter()
                .find(|&(sign, _, precedence, _)| least <= precedence && self.sees(0, sign));
            left = if let Some((_, operator, _, right_side)) = arithmetic {
                self.next += 1;
                Expression::Arithmetic(operator, Box::new([left, self.expression(right_side)?]))
            } else if least <= Precedence::Comparison && self.comparison().is_some() {
                self.comparisons(left)?
            } else if least <= Precedence::And && self.take("and") {
                Expression::And(Box::new([left, self.expression(Precedence::Not)?]))
            } else if least <= Precedence::Or && self.take("or") {
                Expression::Or(Box::new([left, self.expression(Precedence::And)?]))
            } else if least <= Precedence::Choice && self.take("if") {
                self.choice(left)?
            } else {
                break;
            };
        }

        self.depth -= 1;
        Ok(left)
    }

    fn comparison(&self) -> Option<(&'static [&'static str], Comparison)> {
        COMPARISONS.into_iter().find(|(words, _)| {
            words
                .iter()
                .enumerate()
                .all(|(ahead, word)| self.sees(ahead, word))
        })
    }

    fn comparisons(&mut self, first: Expression<'t>) -> Result<Expression<'t>> {
        let mut further = Vec::new();
        while let Some((words, comparison)) = self.comparison() {
            self.next += words.len();
            further.push((comparison, self.expression(Precedence::Sum)?));
        }
        Ok(Expression::Comparisons(Box::new(first), further))
    }

    fn choice(&mut self, then: Expression<'t>) -> Result<Expression<'t>> {
        let condition = Box::new(self.expression(Precedence::Or)?);
        self.expect("else")?;
        let otherwise = Box::new(self.expression(Precedence::Choice)?);
        Ok(Expression::Choice {
            condition,
            then: Box::new(then),
            otherwise,
        })
    }

    fn operand(&mut self) -> Result<Expression<'t>> {
        if self.take("not") {
            return Ok(Expression::Not(Box::new(self.expression(Precedence::Not)?)));
        }
        for (sign, operator) in [("-", Arithmetic::Subtract), ("+", Arithmetic::Add)] {
            if self.take(sign) {
                let zero = Expression::Literal(Value::Int(0));
                return Ok(Expression::Arithmetic(
                    operator,
                    Box::new([zero, self.expression(Precedence::Sign)?]),
                ));
            }
        }

        let mut operand = self.atom()?;
        loop {
            operand = if self.take(".") {
                Expression::Attribute(Box::new(operand), self.name()?)
            } else if self.take("(") {
                Expression::Call(Box::new(operand), self.arguments()?)
            } else if self.take("[") {
                self.subscript(operand)?
            } else {
                return Ok(operand);
            };
        }
    }

    fn atom(&mut self) -> Result<Expression<'t>> {
        if self.take("[") {
            return self.list("]");
        }
        if self.take("(") {
            return self.list(")");
        }

        let atom = match self.tokens.get(self.next) {
            Some(Token::Literal(value)) => Expression::Literal(value.clone()),
            Some(Token::Word(name)) => Expression::Name(name),
            _ => return self.refuse("a value"),
        };
        self.next += 1;
        Ok(atom)
    }

    /// A list, a tuple, or one expression in parentheses.
    fn list(&mut self, closer: &str) -> Result<Expression<'t>> {
        let mut items = Vec::new();
        while !self.take(closer) {
            let item = self.expression(Precedence::Choice)?;
            let is_parenthesized = closer == ")" && self.sees(0, ")");

            if items.is_empty() && (is_parenthesized || self.sees(0, "for")) {
                let whole = self.maybe_comprehension(item)?;
                self.expect(closer)?;
                return Ok(whole);
            }

            items.push(item);
            if !self.sees(0, closer) {
                self.expect(",")?;
            }
        }
        Ok(Expression::List(items))
    }

    /// `item` itself, unless `for` follows it.
    fn maybe_comprehension(&mut self, item: Expression<'t>) -> Result<Expression<'t>> {
        if !self.take("for") {
            return Ok(item);
        }

        let name = self.name()?;
        self.expect("in")?;
        let source = Box::new(self.expression(Precedence::Or)?);
        let filter = if self.take("if") {
            Some(Box::new(self.expression(Precedence::Or)?))
        } else {
            None
        };
        Ok(Expression::Comprehension {
            item: Box::new(item),
            name,
            source,
            filter,
        })
    }

    fn arguments(&mut self) -> Result<Vec<Argument<'t>>> {
        let mut arguments = Vec::new();
        while !self.take(")") {
            let keyword = if self.sees(1, "=") {
                Some(self.name()?)
            } else {
                None
            };
            self.next += usize::from(keyword.is_some());

            let value = self.expression(Precedence::Choice)?;
            arguments.push(Argument {
                keyword,
                value: self.maybe_comprehension(value)?,
            });
            if !self.sees(0, ")") {
                self.expect(",")?;
            }
        }
        Ok(arguments)
    }

    fn subscript(&mut self, whole: Expression<'t>) -> Result<Expression<'t>> {
        let start = self.slice_bound()?;
        if self.take("]") {
            return Ok(Expression::Index(Box::new([whole, start])));
        }

        self.expect(":")?;
        let end = self.slice_bound()?;
        self.take(":");
        let step = self.slice_bound()?;
        self.expect("]")?;
        Ok(Expression::Slice(Box::new([whole, start, end, step])))
    }

    /// One that is left out is `None`.
    fn slice_bound(&mut self) -> Result<Expression<'t>> {
        if self.sees(0, ":") || self.sees(0, "]") {
            return Ok(Expression::Literal(Value::None));
        }
        self.expression(Precedence::Choice)
    }
}
