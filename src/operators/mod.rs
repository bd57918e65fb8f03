//! Join, aggregate, sort and window, as one worker runs them.
