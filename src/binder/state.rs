//! What lasts for the binding of one statement, and the limits on how far it may grow.

use chrono::{DateTime, Utc};
use hashbrown::HashMap;

use super::deferred::Deferred;
use crate::catalog::{Catalog, Namespace};
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::plan::{Expr, Symbol, TableName, Type};

/// WITH queries and views are bound anew at each use, so a short text can grow without bound.
/// The unit is one expression or column.
const MAX_SIZE: usize = 1_000_000;
const QUERY_SIZE: usize = 100;
/// Every later pass pays for a copied operand again.
const COPY_SIZE: usize = 10;
const SEARCHED_PER_UNIT: usize = 32;
const MAX_JOINS: usize = 500;
const MAX_TYPE_DEPTH: usize = 12;
const MAX_QUERY_DEPTH: usize = 400;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub catalog: &'a Catalog,
    pub namespace: &'a Namespace,
    pub control: &'a Control,
    /// The moment that `now()` and `current_date` stand for.
    pub now: DateTime<Utc>,
}

pub(super) struct Binder<'a> {
    pub catalog: &'a Catalog,
    pub session: &'a Namespace,
    /// The views being expanded, innermost last, each with where it looks up names.
    pub views: Vec<(TableName, Namespace)>,
    pub control: &'a Control,
    pub deferred: HashMap<Symbol, Deferred>,
    /// Lambdas that are written alike get the same parameters, and so are equal.
    pub lambda_parameters: HashMap<(String, Type), Symbol>,
    pub now: DateTime<Utc>,
    size: usize,
    joins: usize,
    depth: usize,
}

impl<'a> Binder<'a> {
    pub fn new(cx: Context<'a>) -> Self {
        Self {
            catalog: cx.catalog,
            session: cx.namespace,
            views: Vec::new(),
            control: cx.control,
            deferred: HashMap::new(),
            lambda_parameters: HashMap::new(),
            now: cx.now,
            size: 0,
            joins: 0,
            depth: 0,
        }
    }

    pub fn grow(&mut self, size: usize) -> Result<()> {
        self.size += size;
        if self.size > MAX_SIZE {
            return Err(ErrorKind::QueryTextTooLarge.because(
                "Query is too large once its WITH queries, views, NULLIF and CASE are written out",
            ));
        }
        Ok(())
    }

    /// Accounts for a walk through a list, so that many walks through a long one are refused.
    pub fn search(&mut self, length: usize) -> Result<()> {
        self.grow(length / SEARCHED_PER_UNIT)
    }

    pub fn copy(&mut self, operand: &Expr) -> Result<Expr> {
        let mut nodes = 0;
        operand.walk(&mut |_| nodes += 1);
        self.grow((nodes - 1) * COPY_SIZE)?;
        Ok(operand.clone())
    }

    /// Accounts for one expression. A row of rows can double in size at each use.
    pub fn count_type(&mut self, ty: &Type, depth: usize) -> Result<()> {
        if depth > MAX_TYPE_DEPTH {
            return Err(ErrorKind::NotSupported
                .because(format!("Arrays and rows cannot nest more than {MAX_TYPE_DEPTH} deep")));
        }
        match ty.parts() {
            [] => self.grow(1),
            parts => parts.iter().try_for_each(|ty| self.count_type(ty, depth + 1)),
        }
    }

    pub fn count_join(&mut self) -> Result<()> {
        self.joins += 1;
        if self.joins > MAX_JOINS {
            return Err(ErrorKind::QueryHasTooManyStages
                .because(format!("Query has more than {MAX_JOINS} joins and subqueries")));
        }
        Ok(())
    }

    /// Binds a query that lies inside the current one.
    pub fn descend<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.control.check()?;
        self.grow(QUERY_SIZE)?;
        if self.depth > MAX_QUERY_DEPTH {
            return Err(ErrorKind::QueryTextTooLarge.because(format!(
                "Queries, WITH queries and views nest more than {MAX_QUERY_DEPTH} deep"
            )));
        }
        self.depth += 1;
        let bound = bind(self);
        self.depth -= 1;
        bound
    }
}
