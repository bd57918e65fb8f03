//! The tables and their columns.

use arrow::array::ArrayRef;

use crate::slice::{Scale, Slice};
use crate::tables::{geography, lineitem, orders, parties, parts};
use crate::text;

/// A TPC-H table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    Customer,
    LineItem,
    Nation,
    Orders,
    Part,
    PartSupp,
    Region,
    Supplier,
}

/// A column, under Trino's name for it.
pub struct Column {
    pub name: &'static str,
    pub ty: ColumnType,
    pub(crate) generate: fn(&Slice) -> ArrayRef,
}

/// Trino's type for a column. No column holds a null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    /// `Int64`.
    BigInt,
    /// `Int32`.
    Integer,
    /// `Float64`.
    Double,
    /// `Date32`.
    Date,
    /// `Utf8View`, with the declared length.
    Varchar(u32),
}

impl Column {
    pub(crate) const fn new(
        name: &'static str,
        ty: ColumnType,
        generate: fn(&Slice) -> ArrayRef,
    ) -> Self {
        Self { name, ty, generate }
    }
}

impl Table {
    /// In the order of their names.
    pub const ALL: [Self; 8] = [
        Self::Customer,
        Self::LineItem,
        Self::Nation,
        Self::Orders,
        Self::Part,
        Self::PartSupp,
        Self::Region,
        Self::Supplier,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Customer => "customer",
            Self::LineItem => "lineitem",
            Self::Nation => "nation",
            Self::Orders => "orders",
            Self::Part => "part",
            Self::PartSupp => "partsupp",
            Self::Region => "region",
            Self::Supplier => "supplier",
        }
    }

    pub fn columns(self) -> &'static [Column] {
        match self {
            Self::Customer => parties::CUSTOMER,
            Self::LineItem => lineitem::LINEITEM,
            Self::Nation => geography::NATION,
            Self::Orders => orders::ORDERS,
            Self::Part => parts::PART,
            Self::PartSupp => parts::PARTSUPP,
            Self::Region => geography::REGION,
            Self::Supplier => parties::SUPPLIER,
        }
    }

    /// How many rows the table has; for `lineitem`, how many orders.
    pub fn units(self, scale: Scale) -> u64 {
        match self {
            Self::Customer => scale.times(150_000),
            Self::LineItem | Self::Orders => scale.times(1_500_000),
            Self::Nation => 25,
            Self::Part => scale.times(200_000),
            Self::PartSupp => 4 * Self::Part.units(scale),
            Self::Region => 5,
            Self::Supplier => scale.times(10_000),
        }
    }

    /// All values of `orders.orderstatus`, `part.type` or `part.container`, the columns that Trino's
    /// connector filters on. For other columns, none.
    pub fn vocabulary(self, column: usize) -> &'static [&'static str] {
        let lists = tpchgen::distribution::Distributions::static_default;
        match (self, self.columns()[column].name) {
            (Self::Orders, "orderstatus") => &orders::STATUSES,
            (Self::Part, "type") => lists().part_types().get_values(),
            (Self::Part, "container") => lists().part_containers().get_values(),
            _ => &[],
        }
    }

    /// Whether the column's values are cut from the shared text pool.
    pub fn is_in_text_pool(self, column: usize) -> bool {
        self.columns()[column].name == "comment" && !matches!(self, Self::Nation | Self::Region)
    }

    /// The memory that generating these columns will take once and for all: that of the text pool,
    /// if they need it and it is not filled yet.
    pub fn setup_bytes(self, columns: &[usize]) -> u64 {
        let needs_pool = columns.iter().any(|&column| self.is_in_text_pool(column));
        if needs_pool && !text::is_pool_filled() { text::HELD_BYTES as u64 } else { 0 }
    }
}
