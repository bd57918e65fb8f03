//! `*`, `table.*` and `row.*` in a select list.

use itertools::Itertools;
use sqlparser::ast::{self, ExcludeSelectItem, SelectItemQualifiedWildcardKind as Target};

use super::expr::column;
use super::refuse::foreign;
use super::rows::{row_field, spelt};
use super::scope::{Field, Site, path_of};
use super::select::Item;
use super::state::Binder;
use crate::error::{ErrorKind, Position, Result};
use crate::plan::{Expr, Type};
use crate::sql::start_of;

impl Binder<'_> {
    pub(super) fn wildcard<'q>(
        &mut self,
        target: Option<&Target>,
        options: &ast::WildcardAdditionalOptions,
        site: Site<'_>,
    ) -> Result<Vec<Item<'q>>> {
        let position = match target {
            None => Some(Position::from(options.wildcard_token.0.span.start)),
            Some(Target::ObjectName(name)) => Some(path_of(name)?.1),
            Some(Target::Expr(row)) => start_of(row),
        };
        let items = match target {
            None if site.scope.fields().is_empty() => Err(ErrorKind::ColumnNotFound
                .because("SELECT * not allowed in queries without FROM clause")),
            None => Ok(site.scope.fields().iter().cloned().map(Item::of).collect()),
            Some(Target::ObjectName(name)) => self.named_wildcard(name, site),
            Some(Target::Expr(row)) => {
                self.expr(row, site).and_then(|row| self.fields_of(&row, site))
            }
        };
        let mut items =
            items.and_then(|items| renamed(items, options)).map_err(|e| e.at(position))?;
        items.iter_mut().for_each(|item| item.position = position);
        self.grow(items.len())?;
        Ok(items)
    }

    /// The name is looked for in the nearest scope that has a table of that name, or a row that is
    /// named with its table.
    fn named_wildcard<'q>(
        &mut self,
        name: &ast::ObjectName,
        site: Site<'_>,
    ) -> Result<Vec<Item<'q>>> {
        let path = path_of(name)?.0;
        let is_row = |field: &Field| {
            matches!(field.symbol.ty(), Type::Row(_))
                && (1..path.len()).any(|at| field.is_called(&path[..at], &path[at]))
        };
        for scope in site.scope.outwards() {
            let columns =
                scope.fields().iter().filter(|it| it.qualifier.ends_with(&path)).collect_vec();
            match (columns.is_empty(), scope.fields().iter().any(is_row)) {
                (true, false) => {}
                (false, true) => {
                    let message = format!("Reference '{}' is ambiguous", path.join("."));
                    return Err(ErrorKind::AmbiguousName.because(message));
                }
                (true, true) => {
                    let parts = name.0.iter().filter_map(|part| part.as_ident().cloned());
                    return self.fields_of(&column(&parts.collect_vec(), site)?, site);
                }
                (false, false) if std::ptr::eq(scope, site.scope) => {
                    return Ok(columns.into_iter().cloned().map(Item::of).collect());
                }
                (false, false) => {
                    let item =
                        |it: &Field| self.item_for((&it.symbol).into(), it.label.as_deref(), site);
                    return Ok(columns.into_iter().map(item).collect());
                }
            }
        }
        let name = path.join(".");
        let known = site.scope.fields().iter().filter_map(|field| field.qualifier.last());
        Err(ErrorKind::TableNotFound
            .because(format!("Unable to resolve reference {name}"))
            .suggest(&name, known))
    }

    fn fields_of<'q>(&mut self, row: &Expr, site: Site<'_>) -> Result<Vec<Item<'q>>> {
        let Type::Row(fields) = row.ty() else {
            let message = format!(".* follows a value of type {}, which is no ROW", row.ty());
            return Err(ErrorKind::TypeMismatch.because(message));
        };
        let items = fields.fields().enumerate().map(|(index, (name, ty))| {
            let value = row_field(self.copy(row)?, index, ty);
            Ok(self.item_for(value, name, site))
        });
        items.collect()
    }
}

/// Applies `AS (a, b)`, which the parser has respelt as EXCLUDE.
fn renamed<'q>(
    mut items: Vec<Item<'q>>,
    options: &ast::WildcardAdditionalOptions,
) -> Result<Vec<Item<'q>>> {
    let others = ast::WildcardAdditionalOptions { opt_exclude: None, ..options.clone() };
    if others != ast::WildcardAdditionalOptions::default() {
        return Err(foreign("options after *"));
    }
    let Some(ExcludeSelectItem::Multiple(aliases)) = &options.opt_exclude else { return Ok(items) };
    if aliases.len() != items.len() {
        return Err(ErrorKind::MismatchedColumnAliases.because(format!(
            "Column alias list has {} entries but relation has {} columns",
            aliases.len(),
            items.len()
        )));
    }
    for (item, alias) in items.iter_mut().zip(aliases) {
        let [ast::ObjectNamePart::Identifier(alias)] = &alias.0[..] else {
            return Err(foreign("qualified names as aliases"));
        };
        item.field = Field::new(Some(&spelt(alias, str::to_uppercase)?), item.field.symbol.clone());
    }
    Ok(items)
}
