//! What all aggregates share: a state for each group, the loops that feed them, and sliding frames.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StructArray};
use arrow::buffer::NullBuffer;
use itertools::Itertools;

use crate::control::Control;
use crate::error::Result;
use crate::functions::call::gather;
use crate::functions::registry::Signature;
use crate::plan::{Type, Value};

/// Which group each input row belongs to.
#[derive(Clone, Copy)]
pub enum GroupIds<'a> {
    /// This many rows, all of group 0.
    One(usize),
    Each(&'a [u32]),
}

impl GroupIds<'_> {
    pub(super) fn rows(self) -> usize {
        match self {
            Self::One(rows) => rows,
            Self::Each(groups) => groups.len(),
        }
    }

    pub(super) fn of(self, row: usize) -> usize {
        match self {
            Self::One(_) => 0,
            Self::Each(groups) => groups[row] as usize,
        }
    }
}

/// One aggregate's states, for all the groups of one worker. Groups are numbered from 0; `count`
/// is how many exist, and some may have had no rows.
pub trait Accumulator: Send {
    fn update(&mut self, groups: GroupIds<'_>, count: usize, args: &[ArrayRef]) -> Result<()>;
    fn merge(&mut self, groups: GroupIds<'_>, count: usize, states: &ArrayRef) -> Result<()>;
    /// The states, as one column of [`Self::state_type`].
    fn into_states(self: Box<Self>, count: usize) -> Result<ArrayRef>;
    fn finish(self: Box<Self>, count: usize) -> Result<ArrayRef>;
    /// What the states would occupy in Trino. It takes constant time.
    fn trino_bytes(&self) -> u64;
    /// The same for one group's state.
    fn trino_bytes_of(&self, group: usize) -> u64;
    /// Whether a state takes the same room whatever rows it has had.
    fn has_fixed_size(&self) -> bool;
    /// None if the aggregate runs in a single step.
    fn state_type(&self) -> Option<Type>;
    /// The aggregate of each frame, where there is a frame for each row.
    fn over_frames(
        self: Box<Self>,
        args: &[ArrayRef],
        frames: &[Range<usize>],
        control: &Control,
    ) -> Result<ArrayRef>;
}

/// What the registry keeps for an overload of an aggregate.
pub type NewAccumulator = fn(Signature) -> Box<dyn Accumulator>;

/// What an aggregate remembers of one group. The default is that of no rows.
pub trait AccumulatorState: Clone + Default + Send + 'static {
    /// In Trino, not counting [`Self::heap_bytes`].
    const BYTES: u64;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()>;
    /// Takes in the rows of a later state.
    fn combine(&mut self, later: &Self) -> Result<()>;
    /// The type that [`Self::save`] writes.
    fn saved_type(signature: &Signature) -> Option<Type>;
    fn save(states: &[Self], ty: &Type) -> ArrayRef;
    fn load(saved: &ArrayRef) -> Vec<Self>;

    /// Takes in saved states, a row for each.
    fn merge(table: &mut StateTable<Self>, groups: GroupIds, saved: &ArrayRef) -> Result<()> {
        table.combine_each(groups, saved)
    }

    /// Fails for a state that the saved type cannot hold.
    fn check_saveable(&self, _ty: &Type) -> Result<()> {
        Ok(())
    }

    /// It takes constant time.
    fn heap_bytes(&self) -> u64 {
        0
    }
}

/// The result of each state, as a column of the given type.
pub type Finish<S> = fn(&[S], &Type) -> Result<ArrayRef>;

/// The state of every group, by its number.
pub struct StateTable<S> {
    pub signature: Signature,
    states: Vec<S>,
    heap_bytes: u64,
    finish: Finish<S>,
}

/// Neighbouring rows often belong to one group, and each addition to its state has to wait for the
/// last. With this many copies of the state, the processor does that many additions at once.
const STRIPES: usize = 4;
const MOST_STRIPED_GROUPS: usize = 64;

impl<S: AccumulatorState> StateTable<S> {
    pub fn start(signature: Signature, finish: Finish<S>) -> Box<dyn Accumulator> {
        Box::new(Self { signature, states: Vec::new(), heap_bytes: 0, finish })
    }

    /// Calls `add` with each row that is not null and its group's state.
    pub fn each_row(
        &mut self,
        groups: GroupIds,
        nulls: Option<&NullBuffer>,
        add: impl FnMut(&mut S, usize) -> Result<()>,
    ) -> Result<()> {
        self.each_row_where(groups, nulls, |_, _| true, add)
    }

    /// Like [`Self::each_row`], where a quick test can tell that most rows change nothing.
    pub fn each_row_where(
        &mut self,
        groups: GroupIds,
        nulls: Option<&NullBuffer>,
        matters: impl Fn(&S, usize) -> bool,
        mut add: impl FnMut(&mut S, usize) -> Result<()>,
    ) -> Result<()> {
        let states = self.states.as_mut_slice();
        for row in 0..groups.rows() {
            let state = &mut states[groups.of(row)];
            if nulls.is_none_or(|nulls| nulls.is_valid(row)) && matters(state, row) {
                let before = state.heap_bytes();
                add(state, row)?;
                self.heap_bytes = self.heap_bytes + state.heap_bytes() - before;
            }
        }
        Ok(())
    }

    /// Combines each saved state with that of its group.
    pub fn combine_each(&mut self, groups: GroupIds, saved: &ArrayRef) -> Result<()> {
        let partial = S::load(saved);
        self.each_row(groups, saved.nulls(), |state, row| state.combine(&partial[row]))
    }

    /// The tight loops, for small states to which the order of rows does not matter.
    pub fn fold<N: Copy>(
        &mut self,
        groups: GroupIds,
        values: &[N],
        nulls: Option<&NullBuffer>,
        add: impl Fn(&mut S, N),
    ) -> Result<()>
    where
        S: Copy,
    {
        let states = self.states.as_mut_slice();
        let (stripes, rest) = values.as_chunks::<STRIPES>();
        match (groups, nulls.filter(|nulls| nulls.null_count() > 0)) {
            (_, Some(nulls)) => {
                nulls.valid_indices().for_each(|row| add(&mut states[groups.of(row)], values[row]));
            }
            (GroupIds::One(_), None) => {
                let mut copies = [S::default(); STRIPES];
                for values in stripes {
                    copies.iter_mut().zip(values).for_each(|(copy, value)| add(copy, *value));
                }
                copies.iter().try_for_each(|copy| states[0].combine(copy))?;
                rest.iter().for_each(|value| add(&mut states[0], *value));
            }
            (GroupIds::Each(groups), None)
                if states.len() <= MOST_STRIPED_GROUPS && stripes.len() > 4 * states.len() =>
            {
                let mut copies = [[S::default(); STRIPES]; MOST_STRIPED_GROUPS];
                let (group_stripes, last_groups) = groups.as_chunks::<STRIPES>();
                for (groups, values) in group_stripes.iter().zip(stripes) {
                    for stripe in 0..STRIPES {
                        let group = groups[stripe] as usize % MOST_STRIPED_GROUPS;
                        add(&mut copies[group][stripe], values[stripe]);
                    }
                }
                for (state, copies) in states.iter_mut().zip(&copies) {
                    copies.iter().try_for_each(|copy| state.combine(copy))?;
                }
                for (group, value) in last_groups.iter().zip(rest) {
                    add(&mut states[*group as usize], *value);
                }
            }
            (GroupIds::Each(groups), None) => {
                for (group, value) in groups.iter().zip(values) {
                    add(&mut states[*group as usize], *value);
                }
            }
        }
        Ok(())
    }

    fn grow(&mut self, count: usize) {
        self.states.resize(count.max(self.states.len()), S::default());
    }
}

impl<S: AccumulatorState> Accumulator for StateTable<S> {
    fn update(&mut self, groups: GroupIds<'_>, count: usize, args: &[ArrayRef]) -> Result<()> {
        self.grow(count);
        if groups.rows() == 0 { Ok(()) } else { S::update(self, groups, args) }
    }

    fn merge(&mut self, groups: GroupIds<'_>, count: usize, saved: &ArrayRef) -> Result<()> {
        self.grow(count);
        if groups.rows() == 0 { Ok(()) } else { S::merge(self, groups, saved) }
    }

    fn into_states(mut self: Box<Self>, count: usize) -> Result<ArrayRef> {
        self.grow(count);
        let ty = self.state_type().expect("only an aggregate with a state type has a partial step");
        self.states.iter().try_for_each(|state| state.check_saveable(&ty))?;
        Ok(S::save(&self.states, &ty))
    }

    fn finish(mut self: Box<Self>, count: usize) -> Result<ArrayRef> {
        self.grow(count);
        (self.finish)(&self.states, &self.signature.result)
    }

    fn trino_bytes(&self) -> u64 {
        self.states.len() as u64 * S::BYTES + self.heap_bytes
    }

    fn trino_bytes_of(&self, group: usize) -> u64 {
        S::BYTES + self.states.get(group).map_or(0, S::heap_bytes)
    }

    fn has_fixed_size(&self) -> bool {
        !std::mem::needs_drop::<S>()
    }

    fn state_type(&self) -> Option<Type> {
        S::saved_type(&self.signature)
    }

    fn over_frames(
        mut self: Box<Self>,
        args: &[ArrayRef],
        frames: &[Range<usize>],
        control: &Control,
    ) -> Result<ArrayRef> {
        let own_groups: Vec<u32> = (0..frames.len() as u32).collect();
        self.update(GroupIds::Each(&own_groups), frames.len(), args)?;
        let mut slider = Slider::new(&self.states);
        let (mut totals, mut sources) = (Vec::new(), Vec::new());
        for (rows, frame) in frames.iter().dedup_with_count() {
            control.check()?;
            sources.extend(std::iter::repeat_n(Some(totals.len()), rows));
            totals.push(slider.slide_to(frame, control)?);
        }
        gather(&(self.finish)(&totals, &self.signature.result)?, sources.into_iter(), control)
    }
}

/// Aggregates a frame that moves forward in constant time a row, without taking rows back out.
///
/// The frame is split in two. Rows that enter are added to the later part. For the earlier part,
/// the total from each of its rows on is known; when it is used up, the later part replaces it.
struct Slider<'a, S> {
    rows: &'a [S],
    /// The total of the last row of the earlier part, of its last two, and so on.
    earlier: Vec<S>,
    later_rows: Range<usize>,
    later: S,
}

impl<'a, S: AccumulatorState> Slider<'a, S> {
    fn new(rows: &'a [S]) -> Self {
        Self { rows, earlier: Vec::new(), later_rows: 0..0, later: S::default() }
    }

    fn slide_to(&mut self, frame: &Range<usize>, control: &Control) -> Result<S> {
        let Range { start: split, end } = self.later_rows;
        if frame.start < split - self.earlier.len() || frame.end < end || frame.start >= end {
            self.restart(frame.start);
        } else if frame.start > split {
            self.restart(end);
            for row in self.rows[frame.start..end].iter().rev() {
                control.check()?;
                let mut total = row.clone();
                self.earlier.last().map_or(Ok(()), |rest| total.combine(rest))?;
                self.earlier.push(total);
            }
        }
        self.rows[self.later_rows.end..frame.end]
            .iter()
            .try_for_each(|row| self.later.combine(row))?;
        self.later_rows.end = frame.end;
        self.earlier.truncate(self.later_rows.start - frame.start);
        let mut total = self.earlier.last().cloned().unwrap_or_default();
        total.combine(&self.later)?;
        Ok(total)
    }

    fn restart(&mut self, split: usize) {
        self.earlier.clear();
        (self.later_rows, self.later) = (split..split, S::default());
    }
}

/// About what a value takes in a Trino block: a null flag, and eight bytes or a 4-byte offset.
pub fn value_bytes(value: &Value) -> u64 {
    match value {
        Value::Text(text) => 5 + text.len() as u64,
        Value::Bytes(bytes) => 5 + bytes.len() as u64,
        Value::List(values) => 5 + values.iter().map(value_bytes).sum::<u64>(),
        Value::Null
        | Value::Boolean(_)
        | Value::Integer(_)
        | Value::Zoned(..)
        | Value::Float(_)
        | Value::Decimal(_) => 9,
    }
}

/// A column of the row type `ty`, whose fields `field` makes from their positions and types.
pub fn save_row(ty: &Type, field: impl Fn(usize, &Type) -> ArrayRef) -> ArrayRef {
    let Type::Row(types) = ty else { unreachable!("the state is saved as a row") };
    let fields = types.iter().enumerate().map(|(index, ty)| field(index, ty)).collect();
    Arc::new(StructArray::new(Type::arrow_fields(types), fields, None))
}
