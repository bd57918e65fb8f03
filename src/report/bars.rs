//! Labelled bars in plain HTML, whose text wraps on a narrow screen where a picture's would shrink.

use super::markup::{Element, tag};

pub struct LabelledBar {
    /// The style sheet's name for its colour.
    pub class: String,
    pub name: String,
    /// Fainter lines under it.
    pub details: Vec<String>,
    /// An unknown amount has no bar.
    pub amount: f64,
    pub figure: String,
}

/// `longest` is the amount that fills the width.
pub fn list(bars: impl IntoIterator<Item = LabelledBar>, longest: f64) -> Element {
    tag("ol").class("bars").children(bars.into_iter().map(|bar| {
        let percent = Some(100.0 * bar.amount / longest).filter(|it| it.is_finite());
        let length =
            percent.map(|it| tag("span").class("bar").set("style", format!("width:{it:.2}%")));
        tag("li")
            .class(bar.class)
            .child(tag("span").class("name").text(bar.name))
            .child(tag("span").class("figure").text(bar.figure))
            .children(length)
            .children(bar.details.into_iter().map(|detail| tag("span").class("note").text(detail)))
    }))
}
