//! The frame of a bar chart whose bars are sizes or times.

use super::markup::{Element, label, rect, svg, tag};
use crate::units::{format_bytes, format_seconds};

const LEFT: f64 = 66.0;
const TOP: f64 = 24.0;
const BOTTOM: f64 = 22.0;

/// A limit further above the tallest bar than this would flatten the bars, and is left off.
const FARTHEST_LIMIT: f64 = 8.0;

pub struct Chart {
    width: f64,
    height: f64,
    /// The amount at the top of the axis, and between its marks.
    most: f64,
    step: f64,
    /// How many places for bars lie side by side.
    slots: usize,
    pub format: fn(f64) -> String,
}

impl Chart {
    /// A chart of sizes. `limit` may be NaN.
    pub fn new([width, height]: [f64; 2], slots: usize, tallest: f64, limit: f64) -> Self {
        let most = if limit <= tallest * FARTHEST_LIMIT { tallest.max(limit) } else { tallest };
        let (most, format) = (most.max(1.0), format_bytes);
        let step = round_size(most / 4.0);
        Self { width, height, most: (most / step).ceil() * step, step, slots, format }
    }

    pub fn of_seconds([width, height]: [f64; 2], slots: usize, longest: f64) -> Self {
        let (most, format) = (longest.max(0.001), format_seconds);
        let powers = (-3..).map(|power| 10f64.powi(power));
        let mut steps = powers.flat_map(|power| [power, 2.0 * power, 5.0 * power]);
        let step = steps.find(|step| *step >= most / 4.0).unwrap_or(most);
        Self { width, height, most: (most / step).ceil() * step, step, slots, format }
    }

    pub fn slot_width(&self) -> f64 {
        (self.width - LEFT) / self.slots as f64
    }

    /// `slot` may have a fraction.
    pub fn x(&self, slot: f64) -> f64 {
        LEFT + slot * self.slot_width()
    }

    pub fn y(&self, amount: f64) -> f64 {
        TOP + (self.height - TOP - BOTTOM) * (1.0 - amount / self.most)
    }

    pub fn reaches(&self, amount: f64) -> bool {
        amount <= self.most
    }

    /// The picture, with its axis.
    pub fn frame(&self, description: &str) -> Element {
        let marks = (0..=(self.most / self.step).round() as u32).flat_map(|mark| {
            let amount = f64::from(mark) * self.step;
            let name = label("end", [LEFT - 6.0, self.y(amount) + 4.0], (self.format)(amount));
            [self.rule("grid", 0.0..self.slots as f64, amount), name]
        });
        svg(self.width, self.height, description).children(marks)
    }

    pub fn rule(&self, class: &str, slots: std::ops::Range<f64>, amount: f64) -> Element {
        let (left, right, y) = (self.x(slots.start), self.x(slots.end), self.y(amount));
        tag("line").class(class).at([("x1", left), ("x2", right), ("y1", y), ("y2", y)])
    }

    pub fn bar(&self, class: &str, slots: std::ops::Range<f64>, amount: f64) -> Element {
        let (left, top) = (self.x(slots.start), self.y(amount));
        rect(class, [left, top], [self.x(slots.end) - left, self.y(0.0) - top])
    }

    /// Names a slot below the axis.
    pub fn name(&self, slot: usize, name: impl std::fmt::Display) -> Element {
        let x = self.x(slot as f64 + 0.5);
        label(if self.width - x < 12.0 { "end" } else { "middle" }, [x, self.height - 6.0], name)
    }
}

/// The least size, not below `bytes`, that is 1, 2 or 5 times a power of ten in its unit.
fn round_size(bytes: f64) -> f64 {
    let units = (0..).map(|power| 1024f64.powi(power));
    let amounts = [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 512.0];
    let mut sizes = units.flat_map(|unit| amounts.map(|amount| amount * unit));
    sizes.find(|size| *size >= bytes).unwrap_or(bytes)
}
