//! What the text of a CSV cell is a value of, and so what type a column has.

use crate::functions::{common_type, parse_value};
use crate::plan::{Type, Value};

/// The cell as a value of a type. Nothing, if it is none or would lose some of its text.
pub fn value_of(cell: &str, ty: &Type) -> Option<Value> {
    match ty {
        Type::Varchar(Some(length)) | Type::Char(length)
            if cell.trim_end_matches(' ').chars().count() > *length as usize =>
        {
            None
        }
        Type::Timestamp(_) | Type::TimestampTz(_) if cell.as_bytes().get(10) == Some(&b'T') => {
            parse_value(&cell.replacen('T', " ", 1), ty).ok()
        }
        // A cast would take the `d` of `5d` for Java's suffix.
        Type::Real | Type::Double if cell.ends_with(['d', 'D', 'f', 'F']) => None,
        _ => parse_value(cell, ty).ok(),
    }
}

/// The narrowest type that keeps all that the cell says. A code such as `007` is text, and so is a
/// number too long for a bigint.
fn type_of(cell: &str) -> Type {
    let digits = cell.strip_prefix(['-', '+']).unwrap_or(cell);
    let likely = match digits.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', _, _] => Type::Date,
        [_, _, _, _, b'-', _, _, b'-', _, _, b' ' | b'T', ..] => {
            let time = &digits[11..];
            let fraction = time.split_once('.').map_or("", |(_, fraction)| fraction);
            let places = fraction.bytes().take_while(u8::is_ascii_digit).count().min(6) as u8;
            match time.contains(|c: char| c.is_ascii_alphabetic() || c == '+' || c == '-') {
                true => Type::TimestampTz(places),
                false => Type::Timestamp(places),
            }
        }
        [b'0', b'0'..=b'9', ..] => return Type::VARCHAR,
        all if all.iter().all(u8::is_ascii_digit) => Type::BigInt,
        [b'0'..=b'9' | b'.', ..] | b"NaN" | b"Infinity" => Type::Double,
        _ if cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false") => {
            Type::Boolean
        }
        _ => return Type::VARCHAR,
    };
    if value_of(cell, &likely).is_some() { likely } else { Type::VARCHAR }
}

/// Whether it looks like a number or a date, in anyone's notation.
pub fn is_figure(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic)
}

/// What the cells of a column have shown so far. Each example is a place and a cell.
#[derive(Clone)]
pub struct Evidence {
    ty: Type,
    /// Whether a cell has been a value of some other type than text.
    has_typed: bool,
    /// The cell that has made the column text.
    cause: Option<(String, String)>,
    /// A number such as `1.234`, as long as no number's point has shown that it is a decimal point.
    pub maybe_thousands: Option<(String, String)>,
    has_decimal_point: bool,
}

impl Evidence {
    pub const NONE: Self = Self {
        ty: Type::Unknown,
        has_typed: false,
        cause: None,
        maybe_thousands: None,
        has_decimal_point: false,
    };

    pub fn add(&mut self, cell: &str, place: impl Fn() -> String) {
        if self.cause.is_some() && self.has_typed {
            return;
        }
        let own = type_of(cell);
        self.has_typed |= !own.is_varchar();
        if own == Type::Double && !self.has_decimal_point {
            let is_grouped = |(whole, rest): (&str, &str)| {
                let whole = whole.trim_start_matches('-');
                rest.len() == 3 && (1..=3).contains(&whole.len()) && whole != "0"
            };
            if cell.split_once('.').is_some_and(is_grouped) {
                self.maybe_thousands.get_or_insert_with(|| (place(), cell.to_owned()));
            } else {
                (self.has_decimal_point, self.maybe_thousands) = (true, None);
            }
        }
        if self.cause.is_none() {
            self.ty = common_type(&self.ty, &own).unwrap_or(Type::VARCHAR);
            self.cause = self.ty.is_varchar().then(|| (place(), cell.to_owned()));
        }
    }

    pub fn ty(&self) -> Type {
        if self.ty == Type::Unknown { Type::VARCHAR } else { self.ty.clone() }
    }

    /// The cell that has made it text, if the column may have been meant as numbers or dates.
    pub fn surprise(&self) -> Option<&(String, String)> {
        self.cause.as_ref().filter(|(_, cell)| self.has_typed || is_figure(cell))
    }
}
