//! Functions of angles.

use crate::functions::call::Kernel;
use crate::functions::registry::Registry;
use crate::functions::shape::DOUBLE;

pub fn register(registry: &mut Registry) {
    let of_one_number: [(&str, &str, Kernel); _] = [
        ("sin", "Sine", |call| call.map(f64::sin)),
        ("cos", "Cosine", |call| call.map(f64::cos)),
        ("tan", "Tangent", |call| call.map(f64::tan)),
        ("asin", "Arc sine", |call| call.map(f64::asin)),
        ("acos", "Arc cosine", |call| call.map(f64::acos)),
        ("atan", "Arc tangent", |call| call.map(f64::atan)),
        ("sinh", "Hyperbolic sine", |call| call.map(f64::sinh)),
        ("cosh", "Hyperbolic cosine", |call| call.map(f64::cosh)),
        ("tanh", "Hyperbolic tangent", |call| call.map(f64::tanh)),
        ("degrees", "Radians as degrees", |call| call.map(f64::to_degrees)),
        ("radians", "Degrees as radians", |call| call.map(f64::to_radians)),
    ];
    for (name, description, kernel) in of_one_number {
        registry.define(&[name], description).scalar(&[DOUBLE], DOUBLE, kernel).never_fails();
    }
    registry
        .define(&["atan2"], "The angle of the point with this y and x")
        .scalar(&[DOUBLE, DOUBLE], DOUBLE, |call| {
            call.column(call.read(0).zip(&call.read(1), f64::atan2))
        })
        .never_fails();
}
