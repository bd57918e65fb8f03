//! A rough reading of text that may be unfinished or wrong: enough to split, colour and complete it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    Space,
    Comment,
    String,
    QuotedName,
    Word,
    Number,
    /// `;`, or the `\G` that asks for vertical output.
    Terminator,
    /// A string, quoted name or comment that runs to the end of the text.
    Unclosed,
    Other,
}

impl Lexeme {
    pub fn is_blank(self) -> bool {
        matches!(self, Self::Space | Self::Comment)
    }
}

/// Cuts the text into pieces that add up to it.
pub fn lexemes(mut text: &str) -> impl Iterator<Item = (Lexeme, &str)> {
    std::iter::from_fn(move || {
        let (lexeme, length) = first_lexeme(text)?;
        let (piece, rest) = text.split_at(length);
        text = rest;
        Some((lexeme, piece))
    })
}

/// The statement's words, in upper case, up to the first thing that is not one.
pub fn leading_words(text: &str) -> impl Iterator<Item = String> {
    lexemes(text)
        .filter(|(lexeme, _)| !lexeme.is_blank())
        .map_while(|(lexeme, word)| (lexeme == Lexeme::Word).then(|| word.to_uppercase()))
}

fn first_lexeme(text: &str) -> Option<(Lexeme, usize)> {
    let run = |belongs: fn(char) -> bool| text.find(|c| !belongs(c)).unwrap_or(text.len());
    let enclosed = |lexeme, end: &str| match text[end.len()..].find(end) {
        Some(length) => (lexeme, length + 2 * end.len()),
        None => (Lexeme::Unclosed, text.len()),
    };
    Some(match text.chars().next()? {
        // A doubled quote reads as two strings that touch, which serves just as well.
        '\'' => enclosed(Lexeme::String, "'"),
        '"' => enclosed(Lexeme::QuotedName, "\""),
        // The body of a function in another language.
        '$' if text.starts_with("$$") => enclosed(Lexeme::String, "$$"),
        '/' if text.starts_with("/*") => enclosed(Lexeme::Comment, "*/"),
        '-' if text.starts_with("--") => (Lexeme::Comment, run(|c| c != '\n' && c != '\r')),
        ';' => (Lexeme::Terminator, 1),
        '\\' if text.starts_with("\\G") => (Lexeme::Terminator, 2),
        c if is_space(c) => (Lexeme::Space, run(is_space)),
        c if c.is_ascii_digit() => (Lexeme::Number, run(|c| is_word(c) || c == '.')),
        c if is_word(c) => (Lexeme::Word, run(is_word)),
        c => (Lexeme::Other, c.len_utf8()),
    })
}

/// Includes the byte order mark and the zero-width space, which editors and web pages leave unseen.
fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
