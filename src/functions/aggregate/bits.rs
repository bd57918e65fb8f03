//! Aggregates whose whole state is one word.

use arrow::array::{Array, ArrayRef};

use super::distinct::hashes;
use super::state::{Accumulator, AccumulatorState, GroupIds, StateTable};
use crate::error::Result;
use crate::functions::columns::{FromColumn, nullable};
use crate::functions::registry::{Registry, Signature};
use crate::functions::shape::Shape::Any;
use crate::functions::shape::{BIGINT, VARBINARY};
use crate::plan::{Type, Value};

/// How two words are combined.
const AND: char = '&';
const OR: char = '|';
const XOR: char = '^';
const CHECKSUM: char = '+';

/// What Trino multiplies each hash by. A NULL counts as a hash of 1.
const PRIME: u64 = 0x9E37_79B1_85EB_CA87;

pub fn register(registry: &mut Registry) {
    registry.define(&["bitwise_and_agg"], "The bits that every value has").aggregate(
        &[BIGINT],
        BIGINT,
        start::<AND>,
    );
    registry.define(&["bitwise_or_agg"], "The bits that any value has").aggregate(
        &[BIGINT],
        BIGINT,
        start::<OR>,
    );
    registry.define(&["bitwise_xor_agg"], "The bits that an odd number of values have").aggregate(
        &[BIGINT],
        BIGINT,
        start::<XOR>,
    );
    registry.define(&["checksum"], "A hash of the values that ignores their order").aggregate(
        &[Any],
        VARBINARY,
        |signature| {
            StateTable::<Word<CHECKSUM>>::start(signature, |sums, ty| {
                let bytes = |sum: i64| Value::Bytes(sum.to_le_bytes().into());
                let sums: Vec<_> =
                    sums.iter().map(|sum| sum.0.map_or(Value::Null, bytes)).collect();
                Ok(Value::to_array(&sums, ty))
            })
        },
    );
}

fn start<const OP: char>(signature: Signature) -> Box<dyn Accumulator> {
    StateTable::<Word<OP>>::start(signature, |words, ty| Ok(Word::save(words, ty)))
}

#[derive(Clone, Copy, Default)]
struct Word<const OP: char>(Option<i64>);

impl<const OP: char> Word<OP> {
    fn take_in(&mut self, word: i64) {
        self.0 = Some(self.0.map_or(word, |own| match OP {
            AND => own & word,
            OR => own | word,
            XOR => own ^ word,
            _ => own.wrapping_add(word),
        }));
    }
}

impl<const OP: char> AccumulatorState for Word<OP> {
    const BYTES: u64 = 9;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
        if OP != CHECKSUM {
            return table.fold(groups, &i64::read(&args[0]), args[0].nulls(), Self::take_in);
        }
        let hashes = hashes(&args[0], &table.signature.args[0]).into_iter().enumerate();
        let term =
            |(row, hash)| PRIME.wrapping_mul(if args[0].is_null(row) { 1 } else { hash }) as i64;
        table.fold(groups, &hashes.map(term).collect::<Vec<_>>(), None, Self::take_in)
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        later.0.into_iter().for_each(|word| self.take_in(word));
        Ok(())
    }

    fn saved_type(_: &Signature) -> Option<Type> {
        Some(Type::BigInt)
    }

    fn save(states: &[Self], ty: &Type) -> ArrayRef {
        nullable(states.iter().map(|word| word.0), ty)
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        i64::read(saved).iter().map(|word| Self(Some(*word))).collect()
    }
}
