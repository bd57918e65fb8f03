//! Trino's grammar, as far as a `Dialect` can state it.

use sqlparser::ast::{
    ArrayElemTypeDef, BinaryOperator, DataType, Expr, IntervalFields, MapBracketKind,
    StructBracketKind, StructField,
};
use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::primary::parse_primary;
use super::words::{is_name, keyword};

const OR: u8 = 5;
const AND: u8 = 10;
pub(super) const NOT: u8 = 15;
/// Comparisons, BETWEEN, IN, LIKE and IS.
pub(super) const PREDICATE: u8 = 20;
const CONCATENATION: u8 = 25;
const SUM: u8 = 30;
pub(super) const PRODUCT: u8 = 40;
const TIME_ZONE: u8 = 50;

#[derive(Debug)]
pub(super) struct Trino;

macro_rules! answers {
    ($answer:literal: $($question:ident),+) => {
        $(fn $question(&self) -> bool { $answer })+
    };
}

impl Dialect for Trino {
    answers!(true:
        supports_array_typedef_with_parentheses,
        supports_filter_during_aggregation,
        supports_group_by_expr,
        supports_map_typedef_with_parentheses,
        supports_match_recognize,
        supports_non_decimal_integer_literals,
        supports_numeric_literal_underscores,
        supports_parens_around_table_factor,
        supports_select_expr_star,
        supports_select_wildcard_exclude,
        supports_unicode_string_literal
    );
    answers!(false:
        supports_left_associative_joins_without_parens,
        supports_national_string_literal
    );

    fn is_identifier_start(&self, character: char) -> bool {
        character.is_ascii_alphabetic() || character == '_'
    }

    fn is_identifier_part(&self, character: char) -> bool {
        character.is_ascii_alphanumeric() || character == '_'
    }

    fn is_delimited_identifier_start(&self, character: char) -> bool {
        character == '"'
    }

    fn supports_string_literal_column_alias(&self, _explicit: bool) -> bool {
        false
    }

    fn supports_string_literal_table_alias(&self, _explicit: bool) -> bool {
        false
    }

    fn is_select_item_alias(&self, explicit: bool, _: &Keyword, parser: &mut Parser) -> bool {
        is_alias(explicit, parser)
    }

    fn is_table_factor_alias(&self, explicit: bool, _: &Keyword, parser: &mut Parser) -> bool {
        is_alias(explicit, parser)
    }

    fn is_table_factor(&self, keyword: &Keyword, parser: &mut Parser) -> bool {
        *keyword == Keyword::UNNEST || is_name(parser.get_current_token())
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        Some(parse_primary(parser))
    }

    /// `sqlparser` has no ROW and no fields of INTERVAL, and reads `ARRAY(date)` or `ARRAY<date>`, but not both.
    fn parse_data_type(&self, parser: &mut Parser) -> Option<Result<DataType, ParserError>> {
        let [word, bracket] = parser.peek_tokens_ref();
        let parse = match (keyword(word), &bracket.token) {
            (Keyword::ARRAY, Token::Lt) => parse_array_type,
            (Keyword::MAP, Token::Lt) => parse_map_type,
            (Keyword::ROW, Token::LParen) => parse_row_type,
            (Keyword::INTERVAL, _) if keyword(bracket) == Keyword::DAY => parse_day_interval_type,
            (Keyword::INTERVAL, _) if keyword(bracket) == Keyword::YEAR => parse_year_interval_type,
            _ => return None,
        };
        parser.advance_token();
        parser.advance_token();
        Some(parse(parser))
    }

    /// Only refuses: `sqlparser` reads the operators that are left.
    fn parse_infix(
        &self,
        parser: &mut Parser,
        left: &Expr,
        precedence: u8,
    ) -> Option<Result<Expr, ParserError>> {
        let operator = parser.peek_token_ref();
        if precedence >= PREDICATE && is_predicate(left) {
            return Some(parser.expected_ref("AND or OR after a comparison", operator));
        }
        let negated = keyword(parser.peek_nth_token_ref(1)) == Keyword::NOT;
        let tested = parser.peek_nth_token_ref(1 + usize::from(negated));
        let is_test = matches!(keyword(tested), Keyword::NULL | Keyword::DISTINCT);
        (keyword(operator) == Keyword::IS && !is_test)
            .then(|| parser.expected_ref("NULL or DISTINCT FROM", tested))
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        use Keyword::{AT, BETWEEN, IN, IS, LIKE, TIME};
        let [token, next] = parser.peek_tokens_ref();
        Some(Ok(match (&token.token, keyword(token), keyword(next)) {
            (_, Keyword::OR, _) => OR,
            (_, Keyword::AND, _) => AND,
            (Token::Eq | Token::Neq | Token::Lt | Token::LtEq | Token::Gt | Token::GtEq, ..)
            | (_, IS | BETWEEN | IN | LIKE, _)
            | (_, Keyword::NOT, BETWEEN | IN | LIKE) => PREDICATE,
            (Token::StringConcat, ..) => CONCATENATION,
            (Token::Plus | Token::Minus, ..) => SUM,
            (Token::Mul | Token::Div | Token::Mod, ..) => PRODUCT,
            (_, AT, TIME) => TIME_ZONE,
            _ => self.prec_unknown(),
        }))
    }

    /// `sqlparser` asks only how far the operands of BETWEEN, LIKE and POSITION reach.
    fn prec_value(&self, _: Precedence) -> u8 {
        PREDICATE
    }
}

fn parse_array_type(parser: &mut Parser) -> Result<DataType, ParserError> {
    let element = Box::new(parser.parse_data_type()?);
    parser.expect_token(&Token::Gt)?;
    Ok(DataType::Array(ArrayElemTypeDef::AngleBracket(element)))
}

fn parse_map_type(parser: &mut Parser) -> Result<DataType, ParserError> {
    let key = Box::new(parser.parse_data_type()?);
    parser.expect_token(&Token::Comma)?;
    let value = Box::new(parser.parse_data_type()?);
    parser.expect_token(&Token::Gt)?;
    Ok(DataType::Map(key, value, MapBracketKind::AngleBrackets))
}

fn parse_day_interval_type(parser: &mut Parser) -> Result<DataType, ParserError> {
    parser.expect_keywords(&[Keyword::TO, Keyword::SECOND])?;
    Ok(DataType::Interval { fields: Some(IntervalFields::DayToSecond), precision: None })
}

fn parse_year_interval_type(parser: &mut Parser) -> Result<DataType, ParserError> {
    parser.expect_keywords(&[Keyword::TO, Keyword::MONTH])?;
    Ok(DataType::Interval { fields: Some(IntervalFields::YearToMonth), precision: None })
}

fn parse_row_type(parser: &mut Parser) -> Result<DataType, ParserError> {
    let fields = parser.parse_comma_separated(|parser| {
        let [first, second] = parser.peek_tokens_ref();
        let is_one_type = matches!(
            (keyword(first), keyword(second)),
            (Keyword::DOUBLE, Keyword::PRECISION)
                | (Keyword::INTERVAL, Keyword::DAY | Keyword::YEAR)
                | (_, Keyword::WITH | Keyword::WITHOUT | Keyword::ARRAY)
        ) && parser.peek_nth_token_ref(2).token != Token::LParen
            && parser.peek_nth_token_ref(2).token != Token::Lt;
        let is_named = matches!(second.token, Token::Word(_)) && !is_one_type;
        let field_name = is_named.then(|| parser.parse_identifier()).transpose()?;
        Ok(StructField { field_name, field_type: parser.parse_data_type()?, options: None })
    })?;
    parser.expect_token(&Token::RParen)?;
    Ok(DataType::Struct(fields, StructBracketKind::Parentheses))
}

/// Whether the word just read is an alias. Some that could be begin a clause instead.
fn is_alias(explicit: bool, parser: &Parser) -> bool {
    let word = parser.get_current_token();
    let [next, after] = parser.peek_tokens_ref();
    let is_operand = matches!(next.token, Token::Number(..) | Token::Minus | Token::LParen);
    let begins_clause = match keyword(word) {
        Keyword::LIMIT | Keyword::OFFSET => is_operand || keyword(next) == Keyword::ALL,
        Keyword::FETCH => matches!(keyword(next), Keyword::FIRST | Keyword::NEXT),
        Keyword::WINDOW => keyword(after) == Keyword::AS,
        Keyword::TABLESAMPLE => after.token == Token::LParen,
        Keyword::MATCH_RECOGNIZE => next.token == Token::LParen,
        _ => false,
    };
    is_name(word) && (explicit || !begins_clause)
}

fn is_predicate(expr: &Expr) -> bool {
    use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
    matches!(
        expr,
        Expr::BinaryOp { op: Eq | NotEq | Lt | LtEq | Gt | GtEq, .. }
            | Expr::AnyOp { .. }
            | Expr::AllOp { .. }
            | Expr::IsNull(_)
            | Expr::IsNotNull(_)
            | Expr::IsDistinctFrom(..)
            | Expr::IsNotDistinctFrom(..)
            | Expr::In { .. }
            | Expr::Between { .. }
            | Expr::Like { .. }
    )
}
