//! What can stand in FROM: tables, views, subqueries and UNNEST.

use std::sync::Arc;

use itertools::Itertools;
use sqlparser::ast::{self, TableFactor};

use super::call::argument;
use super::deferred::symbol_for;
use super::query::query_start;
use super::refuse::{foreign, refuse_foreign, unsupported};
use super::rows::row_field;
use super::scope::{Field, Relation, Scope, Site, path_of, position_of};
use super::set_operation::coerced;
use super::state::Binder;
use super::with::with_names;
use crate::catalog::{self, View};
use crate::error::{ErrorKind, Position, Result};
use crate::functions::coerces;
use crate::plan::{Operator, Plan, Scan, Symbol, Table, TableName, Type, Unnest};
use crate::sql::{self, identifier};

pub(super) fn is_unnest(factor: &TableFactor) -> bool {
    let TableFactor::Table { name, args: Some(_), .. } = factor else { return false };
    name.to_string().eq_ignore_ascii_case("unnest")
}

pub(super) fn factor_start(factor: &TableFactor) -> Option<Position> {
    match factor {
        TableFactor::Table { name, .. } => name.0.first()?.as_ident().map(position_of),
        TableFactor::Derived { subquery, .. } => query_start(subquery),
        TableFactor::NestedJoin { table_with_joins, .. } => {
            factor_start(&table_with_joins.relation)
        }
        _ => None,
    }
}

impl Binder<'_> {
    pub(super) fn table_factor(
        &mut self,
        factor: &TableFactor,
        scope: &Scope<'_>,
    ) -> Result<Relation> {
        self.unplaced_factor(factor, scope).map_err(|error| error.at(factor_start(factor)))
    }

    fn unplaced_factor(&mut self, factor: &TableFactor, scope: &Scope<'_>) -> Result<Relation> {
        match factor {
            TableFactor::Table {
                name,
                alias,
                args,
                with_hints,
                version,
                with_ordinality,
                partitions,
                json_path,
                sample,
                index_directives,
                inheritance,
            } => {
                refuse_foreign([
                    (!with_hints.is_empty() || !index_directives.is_empty(), "table hints"),
                    (version.is_some(), "table versions of this form"),
                    (!partitions.is_empty(), "PARTITION after a table"),
                    (json_path.is_some(), "path after a table"),
                    (inheritance.is_some(), "table inheritance"),
                    (args.is_some() && !is_unnest(factor), "function in FROM but UNNEST"),
                    (args.is_none() && *with_ordinality, "WITH ORDINALITY after a table"),
                ])?;
                let relation = match args {
                    Some(ast::TableFunctionArgs { args, settings: None }) => {
                        self.unnest(args, *with_ordinality, scope)?
                    }
                    Some(_) => return Err(foreign("SETTINGS")),
                    None => self.named_relation(path_of(name)?.0, scope)?,
                };
                self.sampled(aliased(relation, alias.as_ref())?, sample.as_ref())
            }
            TableFactor::Derived { lateral: _, subquery, alias, sample } => {
                let relation = aliased(self.query(subquery, scope, false)?, alias.as_ref())?;
                self.sampled(relation, sample.as_ref())
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                aliased(self.joined(table_with_joins, scope)?, alias.as_ref())
            }
            TableFactor::MatchRecognize { .. } => Err(unsupported("MATCH_RECOGNIZE")),
            TableFactor::TableFunction { .. } => Err(unsupported("A table function")),
            TableFactor::JsonTable { .. } => Err(unsupported("JSON_TABLE")),
            TableFactor::Function { .. } | TableFactor::UNNEST { .. } => {
                Err(foreign("LATERAL before a function"))
            }
            TableFactor::Pivot { .. }
            | TableFactor::Unpivot { .. }
            | TableFactor::UnpivotExpr { .. } => Err(foreign("PIVOT or UNPIVOT")),
            TableFactor::OpenJsonTable { .. }
            | TableFactor::XmlTable { .. }
            | TableFactor::SemanticView { .. } => {
                Err(foreign("OPENJSON, XMLTABLE or SEMANTIC_VIEW"))
            }
        }
    }

    fn named_relation(&mut self, path: Vec<String>, scope: &Scope<'_>) -> Result<Relation> {
        if let [name] = path.as_slice()
            && let Some(relation) = self.with_query(name, scope)?
        {
            return Ok(relation);
        }
        let namespace = self.views.last().map_or(self.session, |(_, namespace)| namespace);
        let name = namespace.qualify(&path)?;
        let found = self.catalog.relation(&name).map_err(|error| match path.as_slice() {
            [table] => error.suggest(table, with_names(scope)),
            _ => error,
        })?;
        let relation = match found {
            catalog::CatalogEntry::Table(table) => scan(table),
            catalog::CatalogEntry::View(view) => self.view(&name, &view)?,
        };
        self.grow(relation.fields.len())?;
        Ok(relation.qualified([name.catalog, name.schema, name.table]))
    }

    fn view(&mut self, name: &TableName, view: &View) -> Result<Relation> {
        if self.views.iter().any(|(open, _)| open == name) {
            return Err(ErrorKind::ViewIsRecursive.because(format!("View '{name}' is recursive")));
        }
        self.grow(view.sql.len() / 8)?;
        let query = sql::parse_query(&mut sql::parser_for(&view.sql)?)?;
        self.views.push((name.clone(), view.namespace.clone()));
        let bound = self.query(&query, &Scope::EMPTY, false);
        self.views.pop();
        let relation = bound.map_err(|error| match error.kind {
            ErrorKind::QueryTextTooLarge | ErrorKind::QueryHasTooManyStages => {
                error.kind.because(error.message)
            }
            _ => ErrorKind::InvalidView
                .because(format!("Failed analyzing stored view '{name}': {}", error.message)),
        })?;
        let types = view.columns.iter().map(|column| column.ty.clone()).collect_vec();
        let still_fits = relation.fields.len() == types.len()
            && relation.fields.iter().zip(&view.columns).all(|(field, column)| {
                field.name.as_ref() == Some(&column.name.to_lowercase())
                    && coerces(field.symbol.ty(), &column.ty)
            });
        if !still_fits {
            let message =
                format!("View '{name}' is stale: its query no longer has the columns it had");
            return Err(ErrorKind::ViewIsStale.because(message));
        }
        Ok(coerced(relation, &types))
    }

    /// Unnests over one row. A join puts its left side in that row's place.
    fn unnest(
        &mut self,
        args: &[ast::FunctionArg],
        with_ordinality: bool,
        scope: &Scope<'_>,
    ) -> Result<Relation> {
        refuse_foreign([(args.is_empty(), "UNNEST of nothing")])?;
        let (mut values, mut arrays, mut fields, mut row_fields) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for arg in args {
            let written = argument(arg)?;
            let value = self.expr(written, Site::scalar(scope, "UNNEST"))?;
            let (Type::Array(ty) | Type::Map(ty)) = value.ty() else {
                let message = format!("Cannot unnest type: {}", value.ty());
                return Err(ErrorKind::InvalidFunctionArgument
                    .because(message)
                    .at(sql::start_of(written)));
            };
            let (array, element) = (symbol_for(&value), Symbol::new("field", Type::clone(&ty)));
            if let Type::Row(types) = &*ty {
                for (index, (name, ty)) in types.fields().enumerate() {
                    let symbol = Symbol::new(name.unwrap_or("field"), ty.clone());
                    fields.push(Field::new(name, symbol.clone()));
                    row_fields.push((symbol, row_field((&element).into(), index, ty)));
                }
            } else {
                fields.push(Field::new(None, element.clone()));
            }
            values.push((array.clone(), value));
            arrays.push((array, element));
        }
        let ordinality = with_ordinality.then(|| Symbol::new("ordinality", Type::BigInt));
        fields.extend(ordinality.clone().map(|symbol| Field::new(None, symbol)));
        let unnest = Unnest { passed: Vec::new(), arrays, ordinality, outer: false };
        let plan = self
            .extend(Plan::single_row(), values)?
            .then(Operator::Unnest(unnest))
            .extend(row_fields);
        Ok(Relation { plan, fields })
    }
}

pub(super) fn scan(table: Arc<Table>) -> Relation {
    let fields = (table.columns.iter())
        .map(|column| Field::new(Some(&column.name), Symbol::new(&column.name, column.ty.clone())))
        .collect_vec();
    let columns = fields.iter().map(|field| field.symbol.clone()).zip(0..).collect();
    let scan = Scan { table, columns, absorbed: Vec::new(), has_taken_filter: false };
    Relation { plan: Plan::new(Operator::Scan(scan), Vec::new()), fields }
}

pub(super) fn aliased(mut relation: Relation, alias: Option<&ast::TableAlias>) -> Result<Relation> {
    let Some(ast::TableAlias { explicit: _, name, columns, at }) = alias else {
        return Ok(relation);
    };
    let has_types = columns.iter().any(|column| column.data_type.is_some());
    refuse_foreign([
        (at.is_some(), "AT after an alias"),
        (has_types, "types in a list of column aliases"),
    ])
    .map_err(|error| error.at(position_of(name)))?;
    if !columns.is_empty() && columns.len() != relation.fields.len() {
        let message = format!(
            "Column alias list has {} entries but '{name}' has {} columns available",
            columns.len(),
            relation.fields.len()
        );
        return Err(ErrorKind::MismatchedColumnAliases.because(message).at(position_of(name)));
    }
    for (field, column) in relation.fields.iter_mut().zip(columns) {
        identifier(&column.name)?;
        *field = Field::new(Some(&column.name.value), field.symbol.clone());
    }
    Ok(relation.qualified([identifier(name)?]))
}
