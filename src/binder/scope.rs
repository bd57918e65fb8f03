//! What a name can mean at one place in a query.

use std::iter::successors;
use std::rc::Rc;

use itertools::Itertools;
use sqlparser::ast::{Ident, ObjectName};

use super::aggregate::Block;
use super::refuse::foreign;
use super::with::{NamedQuery, Recursion};
use crate::error::{ErrorKind, Position, Result};
use crate::plan::{Expr, Plan, Symbol, SymbolSet, Type};
use crate::sql::identifier;

/// A column of a relation.
#[derive(Clone)]
pub(super) struct Field {
    /// As it was written, for the result's heading.
    pub label: Option<String>,
    /// In lower case.
    pub name: Option<String>,
    /// The relation's alias, or else its full name.
    pub qualifier: Rc<[String]>,
    pub symbol: Symbol,
}

impl Field {
    pub fn new(label: Option<&str>, symbol: Symbol) -> Self {
        let name = label.map(str::to_lowercase);
        Self { label: label.map(str::to_owned), name, qualifier: Rc::default(), symbol }
    }

    pub fn is_called(&self, qualifier: &[String], name: &str) -> bool {
        self.name.as_deref() == Some(name) && self.qualifier.ends_with(qualifier)
    }
}

/// A plan with its columns as SQL sees them.
pub(super) struct Relation {
    pub plan: Plan,
    pub fields: Vec<Field>,
}

impl Relation {
    pub fn symbols(&self) -> Vec<Symbol> {
        self.fields.iter().map(|field| field.symbol.clone()).collect()
    }

    pub fn types(&self) -> Vec<Type> {
        self.fields.iter().map(|field| field.symbol.ty().clone()).collect()
    }

    /// Drops the symbols that no field has, and gives each field a symbol of its own. Two fields
    /// with the same value are still two keys to GROUPING SETS.
    pub fn trimmed(mut self) -> Self {
        let (mut kept, mut copies) = (SymbolSet::new(), Vec::new());
        for Field { symbol, .. } in &mut self.fields {
            if !kept.insert(symbol.clone()) {
                let value = Expr::from(&*symbol);
                *symbol = Symbol::new(symbol.name(), value.ty());
                copies.push((symbol.clone(), value));
            }
        }
        Self { plan: self.plan.restrict(|symbol| kept.contains(symbol)).extend(copies), ..self }
    }

    pub fn qualified(mut self, qualifier: impl Into<Rc<[String]>>) -> Self {
        let qualifier = qualifier.into();
        self.fields.iter_mut().for_each(|field| field.qualifier = qualifier.clone());
        self
    }
}

#[derive(Clone, Copy)]
pub(super) enum Names<'s> {
    Columns(&'s [Field]),
    /// The select list, as ORDER BY sees it.
    Outputs(&'s [Field]),
    With(&'s [NamedQuery<'s>]),
    Recursion(&'s Recursion),
}

pub(super) struct Scope<'s> {
    pub names: Names<'s>,
    pub parent: Option<&'s Scope<'s>>,
}

impl<'s> Scope<'s> {
    pub const EMPTY: Self = Self { names: Names::Columns(&[]), parent: None };

    pub fn with(&'s self, names: Names<'s>) -> Self {
        Self { names, parent: Some(self) }
    }

    /// This scope and those around it, innermost first.
    pub fn outwards(&self) -> impl Iterator<Item = &Self> {
        successors(Some(self), |scope| scope.parent)
    }

    pub fn fields(&self) -> &'s [Field] {
        match self.names {
            Names::Columns(fields) | Names::Outputs(fields) => fields,
            Names::With(_) | Names::Recursion(_) => &[],
        }
    }

    pub fn visible_fields(&self) -> impl Iterator<Item = &Field> {
        self.outwards().flat_map(|scope| scope.fields())
    }

    /// The column of this name, with the scope that has it.
    pub fn column(&self, path: &[String]) -> Result<(&Field, &Self)> {
        let written = || path.join(".");
        let (name, qualifier) = path.split_last().expect("a name has a part");
        for scope in self.outwards() {
            match scope
                .fields()
                .iter()
                .filter(|field| field.is_called(qualifier, name))
                .at_most_one()
            {
                Ok(Some(field)) => return Ok((field, scope)),
                Ok(None) => {}
                Err(_) => {
                    let message = format!("Column '{}' is ambiguous", written());
                    return Err(ErrorKind::AmbiguousName.because(message));
                }
            }
        }
        let spelling = |field: &Field| {
            let owner = &field.qualifier[field.qualifier.len().saturating_sub(qualifier.len())..];
            Some(owner.iter().chain([field.name.as_ref()?]).join("."))
        };
        let error =
            ErrorKind::ColumnNotFound.because(format!("Column '{}' cannot be resolved", written()));
        if name == "row_number" || name.starts_with('$') {
            return Err(error.hint("The hidden columns of Trino's connectors are not supported"));
        }
        Err(error.suggest(&written(), self.visible_fields().filter_map(spelling)))
    }
}

/// Which calls an expression may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// The named clause, which takes no aggregate and no window function.
    Scalar(&'static str),
    /// The select list or ORDER BY.
    Select,
    Having,
    InAggregate,
    InGrouping,
    InWindow,
}

/// Where an expression stands.
#[derive(Clone, Copy)]
pub(super) struct Site<'s> {
    pub scope: &'s Scope<'s>,
    pub place: Place,
    /// The SELECT whose clause it is in, unless it is in FROM or GROUP BY.
    pub block: Option<&'s Block<'s>>,
}

impl<'s> Site<'s> {
    pub fn scalar(scope: &'s Scope<'s>, clause: &'static str) -> Self {
        Self { scope, place: Place::Scalar(clause), block: None }
    }

    pub fn within(self, place: Place) -> Self {
        Self { place, ..self }
    }
}

pub(super) fn position_of(ident: &Ident) -> Position {
    ident.span.start.into()
}

/// A dotted name's parts in lower case, and where it starts.
pub(super) fn path_of(name: &ObjectName) -> Result<(Vec<String>, Position)> {
    let parts: Option<Vec<&Ident>> = name.0.iter().map(|part| part.as_ident()).collect();
    let parts = parts.ok_or_else(|| foreign("function calls inside names"))?;
    Ok((parts.iter().map(|part| identifier(part)).try_collect()?, position_of(parts[0])))
}
