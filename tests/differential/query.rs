//! Generates valid queries that have one right answer, in SQL that Trino and DuckDB read alike.
//!
//! Every table and every query has the whole-number columns `a`, `b` and `c`, so that any of them
//! can stand wherever another does.

use itertools::Itertools;

use crate::choices::{Choices, Chooser};

/// The tables of `tables.sql`, with the plainest first.
pub const TABLES: [&str; 7] = ["keyed", "repeated", "sparse", "single", "vacant", "ord", "line"];

/// A query stops growing when it reads this many tables, as every join multiplies its rows.
const MOST_TABLES: usize = 5;
const MOST_DEPTH: usize = 7;

/// The columns that an expression may name.
type Scope<'a> = &'a [String];

pub struct Query {
    pub sql: String,
    pub choices: Choices,
}

impl Query {
    pub fn generate(chooser: Chooser) -> Self {
        let mut generator = Generator { chooser, depth: 0, tables: 0, aliases: 0, shared: false };
        Self { sql: generator.statement(), choices: generator.chooser.made }
    }
}

struct Generator {
    chooser: Chooser,
    depth: usize,
    tables: usize,
    aliases: usize,
    /// Whether the WITH query `w` is in scope.
    shared: bool,
}

impl Generator {
    /// Generates something that shrinking may cut off whole.
    fn part<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        self.chooser.enter();
        self.depth += 1;
        let part = generate(self);
        self.depth -= 1;
        self.chooser.leave();
        part
    }

    fn happens(&mut self, percent: usize) -> bool {
        self.chooser.weighted(&[100 - percent, percent]) == 1
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.chooser.weighted(&vec![1; options.len()])].clone()
    }

    /// The weight of an option that nests further.
    fn deeper(&self, weight: usize) -> usize {
        if self.depth < MOST_DEPTH { weight } else { 0 }
    }

    /// The weight of an option that reads more tables.
    fn wider(&self, weight: usize) -> usize {
        if self.tables < MOST_TABLES { self.deeper(weight) } else { 0 }
    }

    /// A clause that may be left out.
    fn maybe(&mut self, percent: usize, generate: impl FnOnce(&mut Self) -> String) -> String {
        self.part(|it| if it.happens(percent) { generate(it) } else { String::new() })
    }

    fn statement(&mut self) -> String {
        let with = self.maybe(8, |it| format!("WITH w AS ({}) ", it.query(&[])));
        self.shared = !with.is_empty();
        with + &self.query(&[])
    }

    /// `outer` holds the columns that the query's WHERE may be correlated with.
    fn query(&mut self, outer: Scope) -> String {
        self.part(|it| match it.chooser.weighted(&[10, 5, 2, 2, it.wider(2), it.deeper(1)]) {
            0 => {
                let (from, scope) = it.source(outer);
                let [a, b, c] = [(); 3].map(|()| it.value(&scope));
                let distinct = it.maybe(12, |_| "DISTINCT ".into());
                format!("SELECT {distinct}{a} AS a, {b} AS b, {c} AS c {from}")
            }
            1 => it.grouping(outer),
            2 => {
                let (from, scope) = it.source(outer);
                let [a, b, c] = [(); 3].map(|()| it.aggregate(&scope));
                format!("SELECT {a} AS a, {b} AS b, {c} AS c {from}")
            }
            3 => it.window(outer),
            4 => {
                let (left, right) = (it.query(&[]), it.query(&[]));
                let operator = it.pick(&["UNION ALL", "UNION", "INTERSECT", "EXCEPT"]);
                let all = it.maybe(25, |_| if operator.contains(' ') { "" } else { " ALL" }.into());
                format!("({left}) {operator}{all} ({right})")
            }
            _ => {
                let (from, scope) = it.source(outer);
                let [a, b, c] = [(); 3].map(|()| it.value(&scope));
                // Rows that tie on every column are alike, so it is no matter which are kept.
                let order = it.pick(&["1, 2, 3", "2 DESC, 3, 1", "3 NULLS FIRST, 1 DESC, 2"]);
                let limit = it.pick(&["LIMIT 3", "LIMIT 1", "LIMIT 0", "OFFSET 2 LIMIT 4"]);
                format!("SELECT {a} AS a, {b} AS b, {c} AS c {from} ORDER BY {order} {limit}")
            }
        })
    }

    fn grouping(&mut self, outer: Scope) -> String {
        let (from, scope) = self.source(outer);
        let [x, y] = [(); 2].map(|()| self.pick(&scope));
        let keys = match self.chooser.weighted(&[6, 6, 1, 1, 1, 1, 1]) {
            0 => x.clone(),
            1 => format!("{x}, {y}"),
            2 => format!("ROLLUP ({x}, {y})"),
            3 => format!("CUBE ({x}, {y})"),
            4 => format!("GROUPING SETS (({x}), ({y}))"),
            5 => format!("GROUPING SETS (({x}, {y}), (), ({x}))"),
            _ => format!("{x}, ROLLUP ({y})"),
        };
        let second = if keys == x { self.aggregate(&scope) } else { y };
        let third = match self.happens(10) {
            true => format!("grouping({x})"),
            false => self.aggregate(&scope),
        };
        let having = self.maybe(20, |it| {
            let scope = [it.aggregate(&scope), x.clone()];
            format!(" HAVING {}", it.plain_condition(&scope))
        });
        format!("SELECT {x} AS a, {second} AS b, {third} AS c {from} GROUP BY {keys}{having}")
    }

    /// The window reads only the two columns that are shown, so the order of ties changes nothing.
    fn window(&mut self, outer: Scope) -> String {
        let (from, scope) = self.source(outer);
        let [x, y] = [(); 2].map(|()| self.pick(&scope));
        let partition = self.maybe(70, |_| format!("PARTITION BY {x} "));
        let direction = self.pick(&["", " DESC", " NULLS FIRST"]);
        let (by_one, by_both) = (
            format!("{partition}ORDER BY {y}{direction}"),
            format!("{partition}ORDER BY {y}{direction}, {x}"),
        );
        let call = match self.chooser.weighted(&[4, 2, 1, 2, 1, 1, 1]) {
            0 => format!("row_number() OVER ({by_both})"),
            1 => format!("rank() OVER ({by_one})"),
            2 => format!("dense_rank() OVER ({by_one})"),
            3 => format!("count({y}) OVER ({})", partition.trim_end()),
            4 => format!("sum({x}) OVER ({by_one})"),
            5 => format!("lag({y}) OVER ({by_both})"),
            _ => format!("max({y}) OVER ({by_both} ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING)"),
        };
        let query = format!("SELECT {x} AS a, {y} AS b, {call} AS c {from}");
        match self.pick(&["", "= 1", "<= 2", "BETWEEN 2 AND 3"]) {
            "" => query,
            rank => format!("SELECT * FROM ({query}) ranked WHERE c {rank}"),
        }
    }

    fn aggregate(&mut self, scope: Scope) -> String {
        self.part(|it| {
            let call = match it.pick(&["", "count", "sum", "min", "max"]) {
                "" => "count(*)".to_owned(),
                name => {
                    let distinct = it.maybe(25, |_| "DISTINCT ".into());
                    format!("{name}({distinct}{})", it.plain_value(scope))
                }
            };
            call + &it.maybe(10, |it| format!(" FILTER (WHERE {})", it.plain_condition(scope)))
        })
    }

    /// FROM and WHERE, and the columns that they offer.
    fn source(&mut self, outer: Scope) -> (String, Vec<String>) {
        let (from, scope) = self.relation();
        let correlation = match outer {
            [] => String::new(),
            _ => self.maybe(85, |it| it.criterion(&scope, outer)),
        };
        let conditions = [correlation, self.maybe(45, |it| it.condition(&scope))];
        match conditions.iter().filter(|it| !it.is_empty()).join(" AND ") {
            filter if filter.is_empty() => (format!("FROM {from}"), scope),
            filter => (format!("FROM {from} WHERE {filter}"), scope),
        }
    }

    fn relation(&mut self) -> (String, Vec<String>) {
        self.part(|it| {
            // Joins are likely at the top of a query, and rare deep inside it.
            let join = it.wider(if it.depth < 3 { 30 } else { 5 });
            let shared = if it.shared { 6 } else { 0 };
            let text = match it.chooser.weighted(&[10, join, it.wider(5), 1, shared]) {
                0 => TABLES[it.chooser.weighted(&[6, 6, 5, 1, 1, 2, 2])].to_owned(),
                1 => return it.join(),
                2 => return it.aliased(|it| format!("({})", it.query(&[]))),
                3 => {
                    let rows = [
                        "(1, 2, 0)",
                        "(1, 1, 1), (1, 2, 3)",
                        "(0, 1, 2), (2, NULL, 1), (NULL, 1, 1)",
                    ];
                    format!("(SELECT * FROM (VALUES {}) v (a, b, c))", it.pick(&rows))
                }
                _ => "w".to_owned(),
            };
            it.tables += 1;
            it.aliased(|_| text)
        })
    }

    fn aliased(&mut self, generate: impl FnOnce(&mut Self) -> String) -> (String, Vec<String>) {
        let text = generate(self);
        self.aliases += 1;
        let alias = format!("t{}", self.aliases);
        (format!("{text} {alias}"), ["a", "b", "c"].map(|name| format!("{alias}.{name}")).into())
    }

    fn join(&mut self) -> (String, Vec<String>) {
        let (left, known) = self.relation();
        let kind = self.chooser.weighted(&[8, 8, 4, 4, 1, 1, 1, 1]);
        let (right, added) = match kind {
            0..=4 => self.relation(),
            5 | 6 => self.aliased(|it| format!("LATERAL ({})", it.query(&known))),
            _ => {
                let [x, y] = [(); 2].map(|()| self.pick(&known));
                self.aliases += 1;
                let alias = format!("u{}", self.aliases);
                (format!("UNNEST(ARRAY[{x}, {y}, 1]) {alias} (a)"), vec![format!("{alias}.a")])
            }
        };
        let right = if added.len() > 3 { format!("({right})") } else { right };
        let scope = [&known[..], &added].concat();
        let text = match kind {
            0..=3 => {
                let kind = ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"][kind];
                let first = self.criterion(&known, &added);
                let second = self.maybe(20, |it| format!(" AND {}", it.criterion(&known, &added)));
                let filter = self.maybe(25, |it| format!(" AND {}", it.plain_condition(&scope)));
                format!("{left} {kind} {right} ON {first}{second}{filter}")
            }
            6 => format!("{left} LEFT JOIN {right} ON true"),
            _ => format!("{left} CROSS JOIN {right}"),
        };
        (text, scope)
    }

    /// A condition between two sides: most often an equality of two columns.
    fn criterion(&mut self, left: Scope, right: Scope) -> String {
        self.part(|it| {
            let [x, y] = [left, right].map(|side| it.pick(side));
            match it.chooser.weighted(&[20, 4, 3, 1, 1]) {
                0 => format!("{x} = {y}"),
                1 => format!("{} = {}", it.plain_value(left), it.plain_value(right)),
                2 => format!("{x} {} {y}", it.comparison()),
                3 => {
                    let ty = it.pick(&["varchar", "double", "decimal(20, 1)"]);
                    format!("CAST({x} AS {ty}) = CAST({y} AS {ty})")
                }
                _ => it.plain_condition(&[left, right].concat()),
            }
        })
    }

    fn comparison(&mut self) -> &'static str {
        self.pick(&["=", "<", ">=", "<>", "<=", ">", "IS NOT DISTINCT FROM", "IS DISTINCT FROM"])
    }

    fn constant(&mut self) -> &'static str {
        self.pick(&["1", "2", "0", "3", "1", "2", "-1", "7", "CAST(NULL AS bigint)"])
    }

    /// Runs the generator where a subquery is not allowed, or not by every engine.
    fn without_subqueries(&mut self, generate: impl FnOnce(&mut Self) -> String) -> String {
        let tables = std::mem::replace(&mut self.tables, MOST_TABLES);
        let text = generate(self);
        self.tables = tables;
        text
    }

    fn plain_value(&mut self, scope: Scope) -> String {
        self.without_subqueries(|it| it.value(scope))
    }

    fn plain_condition(&mut self, scope: Scope) -> String {
        self.without_subqueries(|it| it.condition(scope))
    }

    fn value(&mut self, scope: Scope) -> String {
        self.part(|it| {
            let deeper = it.deeper(2);
            match it.chooser.weighted(&[30, 4, deeper, deeper, deeper, deeper, deeper, it.wider(1)])
            {
                0 => it.pick(scope),
                1 => it.constant().to_owned(),
                2 => format!("coalesce({}, {})", it.value(scope), it.value(scope)),
                3 => format!("({} {} {})", it.value(scope), it.pick(&["+", "-"]), it.value(scope)),
                4 => format!("({} {})", it.value(scope), it.pick(&["% 2", "* 0", "* 2", "% 3"])),
                5 => format!("nullif({}, {})", it.value(scope), it.value(scope)),
                6 => {
                    let (condition, then) = (it.condition(scope), it.value(scope));
                    let otherwise = it.maybe(70, |it| format!(" ELSE {}", it.value(scope)));
                    format!("CASE WHEN {condition} THEN {then}{otherwise} END")
                }
                _ => it.scalar_subquery(scope),
            }
        })
    }

    fn scalar_subquery(&mut self, outer: Scope) -> String {
        let (from, scope) = self.source(outer);
        match self.happens(25) {
            true => format!("(SELECT {} {from} ORDER BY 1 LIMIT 1)", self.pick(&scope)),
            false => format!("(SELECT {} {from})", self.aggregate(&scope)),
        }
    }

    /// A subquery of one column.
    fn list(&mut self, outer: Scope) -> String {
        if self.happens(25) {
            let query = self.query(&[]);
            return format!("(SELECT {} FROM ({query}) listed)", self.pick(&["a", "b", "c"]));
        }
        let correlated = self.happens(30);
        let (from, scope) = self.source(if correlated { outer } else { &[] });
        format!("(SELECT {} {from})", self.plain_value(&scope))
    }

    fn condition(&mut self, scope: Scope) -> String {
        self.part(|it| {
            let (deeper, wider) = (it.deeper(3), it.wider(3));
            let weights = [
                3,
                6,
                3,
                2,
                1,
                1,
                deeper,
                deeper,
                it.deeper(1),
                wider,
                wider,
                it.wider(1),
                it.wider(1),
            ];
            let kind = it.chooser.weighted(&weights);
            let not = it.maybe(35, |_| "NOT ".into());
            let x = it.value(scope);
            match kind {
                0 => format!("({x} IS {not}NULL)"),
                1 => format!("({x} {} {})", it.comparison(), it.constant()),
                2 => format!("({x} {} {})", it.comparison(), it.value(scope)),
                3 => format!("{x} {not}IN ({}, {})", it.constant(), it.value(scope)),
                4 => format!("({x} {not}BETWEEN {} AND {})", it.constant(), it.value(scope)),
                5 => it.pick(&[
                    "false".into(),
                    "true".into(),
                    format!("({x} <> {x})"),
                    format!("({x} < 1 AND {x} > 2)"),
                ]),
                6 => format!("({} AND {})", it.condition(scope), it.condition(scope)),
                7 => format!("({} OR {})", it.condition(scope), it.condition(scope)),
                8 => format!("(NOT {})", it.condition(scope)),
                9 => format!("{x} {not}IN {}", it.list(scope)),
                10 => format!("({not}EXISTS ({}))", it.query(scope)),
                11 => format!("({x} {} {})", it.comparison(), it.scalar_subquery(scope)),
                _ => {
                    let operator = it.pick(&["=", "<", ">=", "<>"]);
                    let quantifier = it.pick(&["ANY", "ALL"]);
                    // Trino holds that NULL = ALL of two different values is false, and others NULL.
                    let x = match (operator, quantifier) {
                        ("=", "ALL") | ("<>", "ANY") => format!("coalesce({x}, 0)"),
                        _ => x,
                    };
                    format!("({x} {operator} {quantifier} {})", it.list(&[]))
                }
            }
        })
    }
}
