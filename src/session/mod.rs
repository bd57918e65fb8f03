//! Statement dispatch: the library's front door.

pub struct Session;
pub struct Output;
