//! A number as decimal digits, for rounding exactly as Java's `BigDecimal` does.

/// The number `0.digits × 10^point`. The first digit is not zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Digits {
    pub negative: bool,
    digits: Vec<u8>,
    point: i64,
}

impl Digits {
    /// Reads `-12.5`, `.5`, `5.` or `1e-3`.
    pub fn parse(text: &str) -> Option<Self> {
        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = number.strip_prefix(['+', '-']).unwrap_or(number);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let written = || whole.bytes().chain(fraction.bytes());
        if written().next().is_none() || !written().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits: Vec<u8> = written().map(|byte| byte - b'0').skip_while(|d| *d == 0).collect();
        let point = digits.len() as i64 - fraction.len() as i64;
        let point = point + i64::from(exponent.parse::<i32>().ok()?);
        let point = if digits.is_empty() { 1 } else { point };
        Some(Self { negative: number.starts_with('-'), digits, point })
    }

    /// The shortest digits that read back as `value`; none for NaN and the infinities.
    pub fn of_float(value: impl std::fmt::LowerExp) -> Option<Self> {
        Self::parse(&format!("{value:e}"))
    }

    /// The power of ten of the first digit.
    pub fn exponent(&self) -> i64 {
        self.point - 1
    }

    /// Rounds half away from zero, to this many places after the point.
    pub fn round(mut self, places: i64) -> Self {
        let kept = self.point + places;
        let rounds_up = self.digit(kept) >= 5;
        self.digits.truncate(kept.max(0) as usize);
        if rounds_up {
            while self.digits.pop_if(|digit| *digit == 9).is_some() {}
            match self.digits.last_mut() {
                Some(last) => *last += 1,
                None => (self.digits, self.point) = (vec![1], self.point + 1),
            }
        }
        self
    }

    pub fn round_to_significant(self, count: i64) -> Self {
        let places = count - self.point;
        self.round(places)
    }

    fn digit(&self, index: i64) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).map_or(0, |d| *d)
    }

    fn text(&self, indices: std::ops::Range<i64>) -> String {
        indices.map(|index| char::from(b'0' + self.digit(index))).collect()
    }

    /// The digits before the point, and this many after it.
    pub fn fixed(&self, places: i64) -> (String, String) {
        let first = (self.point - 1).min(0);
        (self.text(first..self.point), self.text(self.point..self.point + places))
    }

    /// The first digit, and this many after it.
    pub fn scientific(&self, places: i64) -> (String, String) {
        (self.text(0..1), self.text(1..1 + places))
    }

    pub fn significant_count(&self) -> i64 {
        self.digits.iter().rposition(|digit| *digit != 0).map_or(0, |last| last as i64 + 1)
    }

    /// The digits of a decimal with this scale, if they fit in 128 bits.
    pub fn to_decimal(&self, scale: u8) -> Option<i128> {
        let rounded = self.clone().round(scale.into());
        let magnitude = (0..rounded.point + i64::from(scale)).try_fold(0i128, |sum, index| {
            sum.checked_mul(10)?.checked_add(rounded.digit(index).into())
        })?;
        Some(if self.negative { -magnitude } else { magnitude })
    }
}
