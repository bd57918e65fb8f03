//! Time zones, and the column that holds a zone beside each instant.

use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use arrow::array::{Array, ArrayRef, AsArray, ListArray, StructArray};
use arrow::datatypes::{DataType, IntervalMonthDayNano, IntervalMonthDayNanoType, IntervalUnit};
use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};

/// Arrow's timestamps have one zone for a whole column, and Trino's have one for each value. So they
/// are held in the only Arrow type that is a plain pair of integers, which no other type uses.
pub const ZONED: DataType = DataType::Interval(IntervalUnit::MonthDayNano);
pub type ZonedType = IntervalMonthDayNanoType;

const MOST_MINUTES: i32 = 14 * 60;
const MICROS_PER_SECOND: i64 = 1_000_000;

/// The names of the regions, each with its rules once they are needed.
static REGIONS: LazyLock<Vec<(String, OnceLock<TimeZone>)>> = LazyLock::new(|| {
    let database = TimeZoneDatabase::bundled();
    database.available().map(|name| (name.as_str().to_owned(), OnceLock::new())).collect()
});

/// The minutes of a fixed offset or, past the greatest of those, the number of a region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Zone(i32);

impl Zone {
    pub const UTC: Self = Self(0);

    pub fn of_minutes(minutes: i64) -> Option<Self> {
        (minutes.unsigned_abs() <= MOST_MINUTES as u64).then_some(Self(minutes as i32))
    }

    /// From `UTC`, `+03:00`, `-0330`, `+3` or `Europe/Moscow`, in any case.
    pub fn named(name: &str) -> Option<Self> {
        let lower = name.to_ascii_lowercase();
        let bare = lower.strip_prefix("etc/").unwrap_or(&lower);
        if ["utc", "uct", "ut", "gmt", "gmt0", "z", "zulu", "universal", "greenwich"]
            .contains(&bare)
        {
            return Some(Self::UTC);
        }
        let offset = ["utc", "gmt", "ut"].iter().find_map(|prefix| lower.strip_prefix(prefix));
        let offset = offset.unwrap_or(&lower);
        let Some(digits) = offset.strip_prefix(['+', '-']) else {
            let number = REGIONS.iter().position(|(known, _)| known.eq_ignore_ascii_case(name))?;
            return Some(Self(MOST_MINUTES + 1 + number as i32));
        };
        let (hours, minutes) = match digits.split_once(':') {
            Some(parts) => parts,
            None if digits.len() == 4 => digits.split_at_checked(2)?,
            None => (digits, "0"),
        };
        let [hours, minutes] = [hours, minutes].map(|part| part.parse::<u8>().ok().map(i64::from));
        let total = hours? * 60 + minutes.filter(|minutes| *minutes < 60)?;
        Self::of_minutes(if offset.starts_with('-') { -total } else { total })
    }

    fn region(self) -> Option<&'static (String, OnceLock<TimeZone>)> {
        usize::try_from(self.0 - MOST_MINUTES - 1).ok().map(|number| &REGIONS[number])
    }

    fn rules(self) -> Option<&'static TimeZone> {
        let (name, rules) = self.region()?;
        Some(rules.get_or_init(|| TimeZoneDatabase::bundled().get(name).expect("it is listed")))
    }

    pub fn is_region(self) -> bool {
        self.0 > MOST_MINUTES
    }

    /// How far the zone's clocks are ahead of UTC at this instant, in microseconds.
    pub fn offset_at(self, instant: i64) -> i64 {
        let seconds =
            self.rules().map_or(self.0 * 60, |it| it.to_offset(nearest(instant)).seconds());
        i64::from(seconds) * MICROS_PER_SECOND
    }

    /// What the zone's clocks show at this instant.
    pub fn local(self, instant: i64) -> i64 {
        instant.saturating_add(self.offset_at(instant))
    }

    /// When the zone's clocks first show this time. A time that they skip is read as if they had not
    /// been put forward yet.
    pub fn instant(self, local: i64) -> i64 {
        let seconds = self.rules().map_or(self.0 * 60, |rules| {
            match rules.to_ambiguous_timestamp(Offset::UTC.to_datetime(nearest(local))).offset() {
                AmbiguousOffset::Unambiguous { offset: before }
                | AmbiguousOffset::Gap { before, .. }
                | AmbiguousOffset::Fold { before, .. } => before.seconds(),
            }
        });
        local.saturating_sub(i64::from(seconds) * MICROS_PER_SECOND)
    }

    /// The offset at this instant, as in `+03:00`.
    pub fn offset_text(self, instant: i64) -> String {
        let minutes = self.offset_at(instant) / (60 * MICROS_PER_SECOND);
        let sign = if minutes < 0 { '-' } else { '+' };
        format!("{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60)
    }

    /// An element of a [`ZONED`] column.
    pub fn pack(self, instant: i64) -> IntervalMonthDayNano {
        IntervalMonthDayNano::new(0, self.0, instant)
    }

    pub fn unpack(element: IntervalMonthDayNano) -> (i64, Self) {
        (element.nanoseconds, Self(element.days))
    }
}

/// The rules reach to the year 9999.
fn nearest(micros: i64) -> Timestamp {
    let end = if micros < 0 { Timestamp::MIN } else { Timestamp::MAX };
    Timestamp::from_second(micros.div_euclid(MICROS_PER_SECOND)).unwrap_or(end)
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.region() {
            Some((name, _)) => f.write_str(name),
            None if *self == Self::UTC => f.write_str("UTC"),
            None => f.write_str(&self.offset_text(0)),
        }
    }
}

/// The same instants, with UTC for every zone in the column or inside its values.
pub fn in_utc(column: &ArrayRef) -> ArrayRef {
    match column.data_type() {
        &ZONED => {
            let instants = column.as_primitive::<ZonedType>();
            Arc::new(instants.unary::<_, ZonedType>(|it| Zone::UTC.pack(Zone::unpack(it).0)))
        }
        DataType::List(_) => {
            let (field, offsets, values, nulls) = column.as_list::<i32>().clone().into_parts();
            Arc::new(ListArray::new(field, offsets, in_utc(&values), nulls))
        }
        DataType::Struct(_) => {
            let (fields, columns, nulls) = column.as_struct().clone().into_parts();
            Arc::new(StructArray::new(fields, columns.iter().map(in_utc).collect(), nulls))
        }
        _ => column.clone(),
    }
}
