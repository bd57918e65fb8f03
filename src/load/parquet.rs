//! Parquet, with its columns in the nearest of Trino's types.

use std::fmt::Display;
use std::io::BufReader;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, StructArray};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Field, Int64Type, TimeUnit};
use bytes::Bytes;
use itertools::Itertools;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::{ParquetError, Result as Read};
use parquet::file::reader::{ChunkReader, Length};

use super::file::InputFile;
use crate::batch::{BATCH_ROWS, Batch};
use crate::error::Result;
use crate::functions::map_of_entries;
use crate::plan::{Column, PICOS_PER_MICRO, RowType, Type, Value, Zone, ZonedType};

pub const MAGIC: &[u8] = b"PAR1";

pub struct ParquetFile {
    file: InputFile,
    metadata: ArrowReaderMetadata,
    pub columns: Vec<Column>,
}

impl ParquetFile {
    pub fn open(file: InputFile) -> Result<Self> {
        // A writer's note of its own Arrow types would only add ways to hold the same values.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let metadata = guarded(&file, || ArrowReaderMetadata::load(&file, options))?;
        let columns = metadata.schema().fields().iter().map(|field| {
            let (name, held) = (field.name().to_lowercase(), field.data_type());
            let ty = type_of(held)
                .ok_or_else(|| file.fault(format!("Trino has no type for '{name}', a {held}")))?;
            Ok(Column { name, ty })
        });
        Ok(Self { columns: columns.collect::<Result<_>>()?, file, metadata })
    }

    pub fn read(&self, take: &mut dyn FnMut(Batch) -> Result<()>) -> Result<()> {
        let (file, metadata) = (&self.file, self.metadata.clone());
        let rows = metadata.metadata().file_metadata().num_rows().max(1) as f64;
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata);
        let mut reader = guarded(file, || reader.with_batch_size(BATCH_ROWS).build())?;
        while let Some(batch) = guarded(file, || reader.next().transpose())? {
            let columns = batch.columns().iter().zip(&self.columns).map(|(array, column)| {
                converted(array, &column.ty)
                    .map_err(|e| file.fault(format!("'{}': {}", column.name, e.message)))
            });
            take(Batch::new(columns.try_collect()?, batch.num_rows()))?;
            file.control.finish_work((file.size as f64 * batch.num_rows() as f64 / rows) as u64);
        }
        Ok(())
    }
}

/// Takes a step of Parquet's reader, which panics at some kinds of damage.
fn guarded<T, E: Display>(file: &InputFile, step: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(step));
    outcome.map_err(|_| file.fault("its Parquet data is damaged"))?.map_err(|it| file.fault(it))
}

fn type_of(held: &DataType) -> Option<Type> {
    use DataType as Held;
    let digits = |unit: &TimeUnit| if *unit == TimeUnit::Millisecond { 3 } else { 6 };
    Some(match held {
        Held::Boolean => Type::Boolean,
        Held::Int8 => Type::TinyInt,
        Held::Int16 | Held::UInt8 => Type::SmallInt,
        Held::Int32 | Held::UInt16 => Type::Integer,
        Held::Int64 | Held::UInt32 => Type::BigInt,
        Held::UInt64 => Type::Decimal { precision: 20, scale: 0 },
        Held::Float16 | Held::Float32 => Type::Real,
        Held::Float64 => Type::Double,
        Held::Decimal128(precision, scale) => {
            Type::Decimal { precision: *precision, scale: u8::try_from(*scale).ok()? }
        }
        Held::Utf8 | Held::Null => Type::VARCHAR,
        Held::Binary | Held::FixedSizeBinary(_) => Type::Varbinary,
        Held::Date32 => Type::Date,
        Held::Time32(unit) | Held::Time64(unit) => Type::Time(digits(unit)),
        Held::Timestamp(unit, None) => Type::Timestamp(digits(unit)),
        Held::Timestamp(unit, Some(_)) => Type::TimestampTz(digits(unit)),
        Held::List(element) => Type::Array(type_of(element.data_type())?.into()),
        Held::Map(entry, _) => match type_of(entry.data_type())?.parts() {
            [key, value] => Type::map(key.clone(), value.clone()),
            _ => return None,
        },
        Held::Struct(fields) => {
            let fields = fields
                .iter()
                .map(|it| Some((Some(it.name().to_lowercase()), type_of(it.data_type())?)));
            Type::Row(RowType::named(fields.collect::<Option<Vec<_>>>()?))
        }
        _ => return None,
    })
}

/// The column as joinlab holds that type.
fn converted(array: &ArrayRef, ty: &Type) -> Result<ArrayRef> {
    let cast = |array: &ArrayRef, to: &DataType| {
        cast_with_options(array, to, &CastOptions { safe: false, ..Default::default() })
    };
    let list = |element: &Type, offsets, values| -> Result<ArrayRef> {
        let field = Arc::new(Field::new_list_field(element.arrow(), true));
        let values = converted(&values, element)?;
        Ok(Arc::new(ListArray::try_new(field, offsets, values, array.nulls().cloned())?))
    };
    Ok(match (ty, array.data_type()) {
        (Type::Array(element), _) => {
            let lists = array.as_list::<i32>();
            list(element, lists.offsets().clone(), lists.values().clone())?
        }
        (Type::Map(entry), _) => {
            let maps = array.as_map();
            let lists = list(entry, maps.offsets().clone(), Arc::new(maps.entries().clone()))?;
            let ordered = (0..lists.len()).map(|row| match Value::from_array(&lists, row) {
                Value::List(entries) => map_of_entries(entries.to_vec(), ty),
                null => Ok(null),
            });
            Value::to_array(&ordered.collect::<Result<Vec<_>>>()?, ty)
        }
        (Type::Row(types), _) => {
            let fields = array.as_struct().columns().iter().zip(types.iter());
            let fields = fields.map(|(field, ty)| converted(field, ty)).try_collect()?;
            Arc::new(StructArray::try_new(
                Type::arrow_fields(types),
                fields,
                array.nulls().cloned(),
            )?)
        }
        (Type::Time(_), _) => {
            let micros =
                cast(&cast(array, &DataType::Time64(TimeUnit::Microsecond))?, &DataType::Int64)?;
            let picos = micros
                .as_primitive::<Int64Type>()
                .unary::<_, Int64Type>(|it| it.wrapping_mul(PICOS_PER_MICRO));
            Arc::new(picos)
        }
        (Type::TimestampTz(_), DataType::Timestamp(unit, _)) => {
            let plain = cast(&cast(array, &DataType::Int64)?, &DataType::Timestamp(*unit, None))?;
            let micros = cast(&cast(&plain, &Type::Timestamp(6).arrow())?, &DataType::Int64)?;
            Arc::new(
                micros.as_primitive::<Int64Type>().unary::<_, ZonedType>(|it| Zone::UTC.pack(it)),
            )
        }
        _ => cast(array, &ty.arrow())?,
    })
}

impl Length for InputFile {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for InputFile {
    type T = BufReader<Self>;

    /// Only the header of a page is read in this way.
    fn get_read(&self, start: u64) -> Read<Self::T> {
        Ok(self.reader(start, 1024))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Read<Bytes> {
        match self.part(start, length) {
            Ok(bytes) if bytes.len() == length => Ok(bytes.into()),
            Ok(_) => Err(ParquetError::EOF("the file is cut short".to_owned())),
            Err(error) => Err(ParquetError::General(error.message)),
        }
    }
}
