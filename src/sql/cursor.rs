//! The small steps that the grammar of statements is written in.

use sqlparser::ast;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::{Argument, Name, Query, expect_end, identifier, parse_query, parser_for};
use crate::error::{Error, ErrorKind, Position, Result};

/// A place in one statement.
pub(super) struct StatementParser<'a> {
    text: &'a str,
    pub parser: Parser<'static>,
}

impl<'a> StatementParser<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        Ok(Self { text, parser: parser_for(text)? })
    }

    pub fn position(&self) -> Position {
        self.parser.peek_token_ref().span.start.into()
    }

    pub fn token(&self, ahead: usize) -> &Token {
        &self.parser.peek_nth_token_ref(ahead).token
    }

    /// Whether that token is this keyword. Many of Trino's are no keywords to `sqlparser`.
    pub fn is_keyword(&self, ahead: usize, keyword: &str) -> bool {
        matches!(self.token(ahead), Token::Word(word)
            if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(keyword))
    }

    /// Passes these keywords, if they all come next.
    pub fn accept(&mut self, keywords: &str) -> bool {
        let found = keywords.split(' ').enumerate().all(|(i, word)| self.is_keyword(i, word));
        if found {
            keywords.split(' ').for_each(|_| self.parser.advance_token());
        }
        found
    }

    pub fn expect(&mut self, keywords: &str) -> Result<()> {
        self.one_of(&[(keywords, ())])
    }

    /// Passes the first of these phrases that comes next, and gives what it stands for.
    pub fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        match choices.iter().find(|(keywords, _)| self.accept(keywords)) {
            Some((_, choice)) => Ok(*choice),
            None => {
                let quoted: Vec<_> =
                    choices.iter().map(|(words, _)| format!("'{words}'")).collect();
                Err(self.mismatch(&quoted.join(", ")))
            }
        }
    }

    pub fn expect_token(&mut self, token: &Token) -> Result<()> {
        if self.parser.consume_token(token) {
            Ok(())
        } else {
            Err(self.mismatch(&format!("'{token}'")))
        }
    }

    pub fn mismatch(&self, expected: &str) -> Error {
        let found = match self.token(0) {
            Token::EOF => "<EOF>".to_owned(),
            token => token.to_string(),
        };
        let message = format!("mismatched input '{found}'. Expecting: {expected}");
        ErrorKind::SyntaxError.because(message).at(self.position())
    }

    /// Fails by name if one of these phrases comes next.
    pub fn refuse(&mut self, prefix: &str, phrases: &[&str]) -> Result<()> {
        let position = self.position();
        match phrases.iter().find(|phrase| self.accept(phrase)) {
            Some(phrase) => {
                let message = format!("{prefix}{phrase} is not supported");
                Err(ErrorKind::NotSupported.because(message).at(position))
            }
            None => Ok(()),
        }
    }

    pub fn identifier(&mut self) -> Result<Name> {
        let Token::Word(word) = self.token(0) else { return Err(self.mismatch("<identifier>")) };
        let part = identifier(&word.to_ident(self.parser.peek_token_ref().span))?;
        let name = Name { parts: vec![part], position: self.position() };
        self.parser.advance_token();
        Ok(name)
    }

    pub fn name(&mut self) -> Result<Name> {
        let mut name = self.identifier()?;
        while self.parser.consume_token(&Token::Period) {
            name.parts.extend(self.identifier()?.parts);
        }
        Ok(name)
    }

    pub fn string(&mut self) -> Result<String> {
        let (Token::SingleQuotedString(text) | Token::UnicodeStringLiteral(text)) =
            self.token(0).clone()
        else {
            return Err(self.mismatch("<string>"));
        };
        self.parser.advance_token();
        Ok(text)
    }

    pub fn expression(&mut self) -> Result<ast::Expr> {
        Ok(self.parser.parse_expr()?)
    }

    /// One item or more, with commas between them.
    pub fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.parser.consume_token(&Token::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect_token(&Token::LParen)?;
        let value = inside(self)?;
        self.expect_token(&Token::RParen)?;
        Ok(value)
    }

    /// A list of names in parentheses, as against a query or column definitions in them.
    pub fn column_names(&mut self) -> Result<Option<Vec<Name>>> {
        matches!((self.token(0), self.token(2)), (Token::LParen, Token::Comma | Token::RParen))
            .then(|| self.parenthesized(|cursor| cursor.list(Self::identifier)))
            .transpose()
    }

    /// `WITH (name = value, ...)`, if it comes next. A value of DEFAULT sets nothing.
    pub fn with_properties(&mut self) -> Result<Vec<Argument>> {
        let property = |cursor: &mut Self| {
            let name = Some(cursor.identifier()?);
            cursor.expect_token(&Token::Eq)?;
            let value = (!cursor.accept("DEFAULT")).then(|| cursor.expression()).transpose()?;
            Ok(value.map(|value| Argument { name, value }))
        };
        if *self.token(1) != Token::LParen || !self.accept("WITH") {
            return Ok(Vec::new());
        }
        Ok(self.parenthesized(|cursor| cursor.list(property))?.into_iter().flatten().collect())
    }

    pub fn query(&mut self) -> Result<Box<ast::Query>> {
        parse_query(&mut self.parser)
    }

    /// The text from here on.
    pub fn rest(&self) -> String {
        let Position { line, column } = self.position();
        let lines = self.text.split_inclusive('\n').skip(line as usize - 1);
        lines.flat_map(str::chars).skip(column as usize - 1).collect()
    }

    /// All the rest of the statement, as a query.
    pub fn final_query(&mut self) -> Query {
        let text = self.rest();
        let tree = self.query().and_then(|tree| self.end().map(|()| tree));
        while *self.token(0) != Token::EOF {
            self.parser.advance_token();
        }
        Query { text, tree, session: Vec::new(), write: None }
    }

    /// The same where the query is the whole statement, and so may begin with WITH SESSION.
    pub fn root_query(&mut self) -> Result<Query> {
        let property = |cursor: &mut Self| {
            let name = Some(cursor.name()?);
            cursor.expect_token(&Token::Eq)?;
            Ok(Argument { name, value: cursor.expression()? })
        };
        let text = self.rest();
        let has_session =
            matches!(self.token(3), Token::Eq | Token::Period) && self.accept("WITH SESSION");
        let session = if has_session { self.list(property)? } else { Vec::new() };
        Ok(Query { text, session, ..self.final_query() })
    }

    pub fn end(&mut self) -> Result<()> {
        expect_end(&mut self.parser)
    }
}
