//! The SQL/JSON functions, such as `JSON_VALUE(doc, 'lax $.a' RETURNING bigint NULL ON ERROR)`.
//!
//! They are only planned, and a plan needs only the expressions and the type. So the words that say
//! what to do at an error and the like are passed over.

use sqlparser::ast::{
    CastKind, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentList,
    FunctionArguments, Ident,
};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::words::{is_word, keyword};

const FUNCTIONS: &str = "JSON_ARRAY JSON_EXISTS JSON_OBJECT JSON_QUERY JSON_VALUE";
const OPTIONS: &str = "ABSENT ARRAY CONDITIONAL EMPTY ENCODING ERROR FALSE FORMAT JSON KEEP KEYS \
    NULL OBJECT OMIT ON QUOTES SCALAR STRING TRUE UNCONDITIONAL UNIQUE UNKNOWN UTF16 UTF32 UTF8 \
    WITH WITHOUT WRAPPER";

fn is_one_of(token: &TokenWithSpan, words: &str) -> bool {
    words.split(' ').any(|word| is_word(token, word))
}

pub(super) fn is_json_function(token: &TokenWithSpan) -> bool {
    is_one_of(token, FUNCTIONS)
}

pub(super) fn parse_json_function(parser: &mut Parser) -> Result<Expr, ParserError> {
    let name = parser.parse_identifier()?;
    let (mut args, mut result) = (Vec::new(), None);
    loop {
        let token = parser.next_token();
        let [next, after] = parser.peek_tokens_ref();
        let is_empty = next.token == Token::RParen || keyword(next) == Keyword::RETURNING;
        let is_key = keyword(next) == Keyword::KEY
            && !matches!(after.token, Token::Colon | Token::Comma | Token::RParen)
            && keyword(after) != Keyword::VALUE;
        match (&token.token, keyword(&token)) {
            (Token::RParen, _) => break,
            (Token::LParen, _) if is_empty => {}
            (Token::LParen | Token::Comma | Token::Colon, _)
            | (_, Keyword::VALUE | Keyword::PASSING | Keyword::DEFAULT) => {
                if is_key {
                    parser.advance_token();
                }
                args.push(parser.parse_expr()?);
            }
            (_, Keyword::AS) => drop(parser.parse_identifier()?),
            (_, Keyword::RETURNING) => result = Some(parser.parse_data_type()?),
            _ if is_one_of(&token, OPTIONS) => {}
            _ => return parser.expected("')' or a clause of a JSON function", token),
        }
    }
    let value = call(name, args);
    let Some(data_type) = result else { return Ok(value) };
    Ok(Expr::Cast { kind: CastKind::Cast, expr: Box::new(value), data_type, format: None })
}

/// A plain call of a function.
pub(super) fn call(name: Ident, args: Vec<Expr>) -> Expr {
    let args =
        args.into_iter().map(|arg| FunctionArg::Unnamed(FunctionArgExpr::Expr(arg))).collect();
    let list = FunctionArgumentList { duplicate_treatment: None, args, clauses: Vec::new() };
    Expr::Function(Function {
        name: name.into(),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        args: FunctionArguments::List(list),
        within_group: Vec::new(),
        filter: None,
        null_treatment: None,
        over: None,
    })
}
