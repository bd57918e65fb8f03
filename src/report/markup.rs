//! HTML and SVG elements. Only names written in the source go out as they are; all else is escaped.

use std::fmt::{self, Display};

use html_escape::encode_quoted_attribute as escape;

pub struct Element {
    name: &'static str,
    attributes: String,
    content: String,
}

pub fn tag(name: &'static str) -> Element {
    Element { name, attributes: String::new(), content: String::new() }
}

/// A picture that scales to the width it is given. The label is for those who cannot see it.
pub fn svg(width: f64, height: f64, label: &str) -> Element {
    let view = format!("0 0 {width:.0} {height:.0}");
    tag("svg").set("viewBox", view).set("role", "img").set("aria-label", label)
}

pub fn rect(class: &str, [x, y]: [f64; 2], [width, height]: [f64; 2]) -> Element {
    tag("rect").class(class).at([("x", x), ("y", y), ("width", width), ("height", height)])
}

/// The classes `middle` and `end` say which part of the text lies at `x`.
pub fn label(class: &str, [x, y]: [f64; 2], text: impl Display) -> Element {
    tag("text").class(class).at([("x", x), ("y", y)]).text(text)
}

/// Each name beside a square of its class's colour.
pub fn legend(entries: impl IntoIterator<Item = (impl Display, impl Display)>) -> Element {
    tag("p").class("legend").children(
        entries
            .into_iter()
            .map(|(class, name)| tag("span").child(tag("i").class(class)).text(name)),
    )
}

impl Element {
    pub fn set(mut self, name: &'static str, value: impl Display) -> Self {
        self.attributes.extend([" ", name, "=\"", &escape(&value.to_string()), "\""]);
        self
    }

    pub fn class(self, class: impl Display) -> Self {
        self.set("class", class)
    }

    pub fn at(self, coordinates: impl IntoIterator<Item = (&'static str, f64)>) -> Self {
        coordinates.into_iter().fold(self, |it, (name, value)| it.set(name, format!("{value:.2}")))
    }

    pub fn text(mut self, text: impl Display) -> Self {
        self.content.push_str(&escape(&text.to_string()));
        self
    }

    pub fn child(self, child: Self) -> Self {
        self.children([child])
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.content.extend(children.into_iter().map(|child| child.to_string()));
        self
    }

    /// What a part of a picture says when the pointer rests on it.
    pub fn tooltip(self, text: impl Display) -> Self {
        self.child(tag("title").text(text))
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, attributes, content } = self;
        write!(f, "<{name}{attributes}>{content}</{name}>")
    }
}
