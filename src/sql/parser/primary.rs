//! Trino's primary expressions: all that can begin an operand, and nothing else.

use sqlparser::ast::{
    CastKind, DataType, DateTimeField, Expr, ExtractSyntax, Ident, Interval, LambdaFunction,
    LambdaFunctionParameter, LambdaSyntax, ObjectName, OneOrManyWithParens, TrimWhereField,
    TypedString, UnaryOperator, Value,
};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::dialect::{NOT, PREDICATE, PRODUCT};
use super::json::{call, is_json_function, parse_json_function};
use super::place::placed;
use super::words::{continues_query, is_name, keyword, starts_query};

type Parsed<T = Expr> = Result<T, ParserError>;

pub(super) fn parse_primary(parser: &mut Parser) -> Parsed {
    let before = parser.get_current_token().span.start;
    let start = parser.peek_token_ref().span.start;
    let primary = match parser.peek_token_ref().token {
        _ if is_at_lambda(parser) => parse_lambda(parser),
        Token::Word(_) => parse_word(parser),
        Token::LParen => parse_parenthesized(parser),
        Token::LBracket => past_word(parser).parse_array_expr(true),
        Token::Plus => parse_unary(parser, UnaryOperator::Plus, PRODUCT),
        Token::Minus => parse_unary(parser, UnaryOperator::Minus, PRODUCT),
        Token::Number(..)
        | Token::SingleQuotedString(_)
        | Token::UnicodeStringLiteral(_)
        | Token::HexStringLiteral(_) => parser.parse_value().map(Expr::Value),
        _ => parser.expected_ref("an expression", parser.peek_token_ref()),
    };
    Ok(placed(primary?, before, start))
}

/// `x ->` or `(x, y) ->`.
fn is_at_lambda(parser: &Parser) -> bool {
    let ahead = |offset| &parser.token_at(parser.index() + offset).token;
    let is_listed = |offset: &usize| matches!(ahead(*offset), Token::Word(_) | Token::Comma);
    let last = match ahead(0) {
        Token::Word(_) => Some(0),
        Token::LParen => (1..).find(|it| !is_listed(it)).filter(|it| *ahead(*it) == Token::RParen),
        _ => None,
    };
    last.is_some_and(|last| *ahead(last + 1) == Token::Arrow)
}

fn parse_lambda(parser: &mut Parser) -> Parsed {
    let parameter = |parser: &mut Parser| {
        Ok(LambdaFunctionParameter { name: parser.parse_identifier()?, data_type: None })
    };
    let params = if parser.consume_token(&Token::LParen) {
        let params = parser.parse_comma_separated0(parameter, Token::RParen)?;
        parser.expect_token(&Token::RParen)?;
        OneOrManyWithParens::Many(params)
    } else {
        OneOrManyWithParens::One(parameter(parser)?)
    };
    let body = Box::new(past_word(parser).parse_expr()?);
    Ok(Expr::Lambda(LambdaFunction { params, body, syntax: LambdaSyntax::Arrow }))
}

/// `ROW(1, 2 AS b)`.
fn parse_row(parser: &mut Parser) -> Parsed {
    let values = parser.parse_comma_separated(|parser| {
        let expr = parser.parse_expr()?;
        if !parser.parse_keyword(Keyword::AS) && !is_name(parser.peek_token_ref()) {
            return Ok(expr);
        }
        Ok(Expr::Named { expr: Box::new(expr), name: parser.parse_identifier()? })
    })?;
    parser.expect_token(&Token::RParen)?;
    Ok(Expr::Tuple(values))
}

/// The form, such as NFC, is a word here and a string to the function.
fn parse_normalize(parser: &mut Parser) -> Parsed {
    let name = parser.parse_identifier()?;
    let text = past_word(parser).parse_expr()?;
    let form = match parser.consume_token(&Token::Comma) {
        true => parser.parse_identifier()?.value,
        false => "NFC".to_owned(),
    };
    parser.expect_token(&Token::RParen)?;
    Ok(call(name, vec![text, Expr::value(Value::SingleQuotedString(form))]))
}

fn parse_unary(parser: &mut Parser, op: UnaryOperator, precedence: u8) -> Parsed {
    parser.advance_token();
    Ok(Expr::UnaryOp { op, expr: Box::new(parser.parse_subexpr(precedence)?) })
}

fn is_string(token: &TokenWithSpan) -> bool {
    matches!(token.token, Token::SingleQuotedString(_) | Token::UnicodeStringLiteral(_))
}

fn parse_word(parser: &mut Parser) -> Parsed {
    use Keyword as K;
    let previous = parser.get_current_token();
    let follows_by = keyword(previous) == K::BY;
    let is_operand = is_value_operator(&previous.token);
    let [word, next, after] = parser.peek_tokens_ref();
    let (word, is_call) = (word.clone(), next.token == Token::LParen);
    match keyword(&word) {
        K::NULL | K::TRUE | K::FALSE => parser.parse_value().map(Expr::Value),
        K::NOT if !is_operand => parse_unary(parser, UnaryOperator::Not, NOT),
        K::CASE => past_word(parser).parse_case_expr(),
        K::CAST => past_word(parser).parse_cast_expr(CastKind::Cast),
        K::TRY_CAST if is_call => past_word(parser).parse_cast_expr(CastKind::TryCast),
        K::EXISTS => past_word(parser).parse_exists_expr(false),
        K::EXTRACT => parse_extract(past_word(parser)),
        K::TRIM => parse_trim(past_word(parser)),
        K::POSITION if is_call => parse_position(past_word(parser)),
        K::SUBSTRING if is_call => parser.parse_substring(),
        K::ARRAY if next.token == Token::LBracket => {
            past_word(past_word(parser)).parse_array_expr(true)
        }
        K::INTERVAL
            if is_string(next)
                || matches!(next.token, Token::Plus | Token::Minus) && is_string(after) =>
        {
            parse_interval(past_word(parser))
        }
        K::INTERVAL if matches!(next.token, Token::Number(..)) => {
            parser.expected_ref("a quoted length, as in INTERVAL '1' DAY", next)
        }
        K::DOUBLE if keyword(next) == K::PRECISION && is_string(after) => parse_typed(parser),
        K::CURRENT_CATALOG
        | K::CURRENT_PATH
        | K::CURRENT_SCHEMA
        | K::CURRENT_USER
        | K::CURRENT_DATE
        | K::CURRENT_TIME
        | K::CURRENT_TIMESTAMP
        | K::LOCALTIME
        | K::LOCALTIMESTAMP => {
            let name = parser.parse_identifier()?;
            parser.parse_time_functions(name.into())
        }
        K::ROW if is_call => parse_row(past_word(past_word(parser))),
        K::NORMALIZE if is_call => parse_normalize(parser),
        K::GROUPING if is_call => parse_name_or_call(parser),
        _ if is_call && is_json_function(&word) => parse_json_function(parser),
        // The one reserved function that is no keyword to `sqlparser`: LISTAGG.
        K::NoKeyword if is_call => parse_name_or_call(parser),
        // After ANY and ALL, `sqlparser` expects a subquery to begin with SELECT or WITH.
        K::VALUES if is_quantified(parser) => parser.parse_query().map(Expr::Subquery),
        K::DISTINCT if follows_by => parser.parse_identifier().map(Expr::Identifier),
        _ if !is_name(&word) => parser.expected_ref("an expression", &word),
        _ if is_string(next) => parse_typed(parser),
        _ => parse_name_or_call(parser),
    }
}

fn is_quantified(parser: &Parser) -> bool {
    parser.get_current_token().token == Token::LParen
        && matches!(
            keyword(parser.get_previous_token()),
            Keyword::ANY | Keyword::ALL | Keyword::SOME
        )
}

/// Whether the token takes a value on its right, which NOT does not begin.
fn is_value_operator(token: &Token) -> bool {
    use Token::{Div, Eq, Gt, GtEq, Lt, LtEq, Minus, Mod, Mul, Neq, Plus, StringConcat};
    matches!(
        token,
        Eq | Neq | Lt | LtEq | Gt | GtEq | Plus | Minus | Mul | Div | Mod | StringConcat
    )
}

fn past_word<'p, 'a>(parser: &'p mut Parser<'a>) -> &'p mut Parser<'a> {
    parser.advance_token();
    parser
}

fn parse_name_or_call(parser: &mut Parser) -> Parsed {
    let mut parts = vec![parser.parse_identifier()?];
    while let [Token::Period, Token::Word(_)] = parser.peek_tokens_ref().map(|next| &next.token) {
        parts.push(past_word(parser).parse_identifier()?);
    }
    if parser.peek_token_ref().token == Token::LParen {
        return parser.parse_function(ObjectName::from(parts));
    }
    Ok(Expr::CompoundIdentifier(parts))
}

/// `DATE '1995-01-01'`, with any name for the type.
fn parse_typed(parser: &mut Parser) -> Parsed {
    let data_type: DataType = parser.parse_data_type()?;
    let value = parser.parse_value()?;
    Ok(Expr::TypedString(TypedString { data_type, value, uses_odbc_syntax: false }))
}

fn parse_parenthesized(parser: &mut Parser) -> Parsed {
    parser.advance_token();
    let expr = if is_at_query(parser) {
        Expr::Subquery(parser.parse_query()?)
    } else {
        match <[Expr; 1]>::try_from(parser.parse_comma_separated(Parser::parse_expr)?) {
            Ok([only]) => Expr::Nested(Box::new(only)),
            Err(fields) => Expr::Tuple(fields),
        }
    };
    parser.expect_token(&Token::RParen)?;
    Ok(expr)
}

/// Tells `(SELECT 1) UNION ...` from `(SELECT 1) + ...` without reading either twice.
fn is_at_query(parser: &Parser) -> bool {
    let ahead = |offset| parser.token_at(parser.index() + offset);
    let opened = (0..).take_while(|offset| ahead(*offset).token == Token::LParen).count();
    if opened == 0 || !starts_query(ahead(opened)) {
        return starts_query(ahead(0));
    }
    let (mut depth, mut offset) = (opened, opened);
    while depth > 0 {
        match ahead(offset).token {
            Token::LParen => depth += 1,
            Token::RParen => depth -= 1,
            Token::EOF => return false,
            _ => {}
        }
        offset += 1;
    }
    continues_query(ahead(offset))
}

fn parse_interval(parser: &mut Parser) -> Parsed {
    let negative = parser.consume_token(&Token::Minus);
    let _ = parser.consume_token(&Token::Plus);
    let mut value = Expr::value(Value::SingleQuotedString(parser.parse_literal_string()?));
    if negative {
        value = Expr::UnaryOp { op: UnaryOperator::Minus, expr: Box::new(value) };
    }
    // Without a field it is, to Trino, a literal of an unknown type; the binder says so.
    let leading_field = parse_interval_field(parser);
    let mut last_field = None;
    if leading_field.is_some() && parser.parse_keyword(Keyword::TO) {
        last_field = parse_interval_field(parser);
        if last_field.is_none() {
            return parser.expected_ref("a field such as SECOND", parser.peek_token_ref());
        }
    }
    Ok(Expr::Interval(Interval {
        value: Box::new(value),
        leading_field,
        leading_precision: None,
        last_field,
        fractional_seconds_precision: None,
    }))
}

fn parse_interval_field(parser: &mut Parser) -> Option<DateTimeField> {
    use Keyword::{DAY, HOUR, MINUTE, MONTH, SECOND, YEAR};
    parser.peek_one_of_keywords(&[YEAR, MONTH, DAY, HOUR, MINUTE, SECOND])?;
    parser.parse_date_time_field().ok()
}

fn parse_extract(parser: &mut Parser) -> Parsed {
    parser.expect_token(&Token::LParen)?;
    let field: Ident = parser.parse_identifier()?;
    parser.expect_keyword_is(Keyword::FROM)?;
    let expr = parse_last_argument(parser)?;
    Ok(Expr::Extract { field: DateTimeField::Custom(field), syntax: ExtractSyntax::From, expr })
}

fn parse_position(parser: &mut Parser) -> Parsed {
    parser.expect_token(&Token::LParen)?;
    let expr = Box::new(parser.parse_subexpr(PREDICATE)?);
    parser.expect_keyword_is(Keyword::IN)?;
    Ok(Expr::Position { expr, r#in: parse_last_argument(parser)? })
}

/// `TRIM([[side] [characters] FROM] text)` or `TRIM(text, characters)`.
fn parse_trim(parser: &mut Parser) -> Parsed {
    parser.expect_token(&Token::LParen)?;
    let side = parser.parse_one_of_keywords(&[Keyword::BOTH, Keyword::LEADING, Keyword::TRAILING]);
    let trim_where = side.map(|side| match side {
        Keyword::LEADING => TrimWhereField::Leading,
        Keyword::TRAILING => TrimWhereField::Trailing,
        _ => TrimWhereField::Both,
    });
    let has_first = side.is_none() || !parser.peek_keyword(Keyword::FROM);
    let first = has_first.then(|| parser.parse_expr().map(Box::new)).transpose()?;
    let (expr, trim_what) = match first {
        Some(text) if side.is_none() && parser.consume_token(&Token::RParen) => (text, None),
        Some(text) if side.is_none() && parser.consume_token(&Token::Comma) => {
            (text, Some(parse_last_argument(parser)?))
        }
        characters => {
            parser.expect_keyword_is(Keyword::FROM)?;
            (parse_last_argument(parser)?, characters)
        }
    };
    Ok(Expr::Trim { trim_where, trim_what, expr, trim_characters: None })
}

fn parse_last_argument(parser: &mut Parser) -> Parsed<Box<Expr>> {
    let argument = parser.parse_expr()?;
    parser.expect_token(&Token::RParen)?;
    Ok(Box::new(argument))
}
