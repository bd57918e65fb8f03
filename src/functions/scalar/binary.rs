//! Bytes: their encodings and hashes, and UUIDs.

use arrow::array::ArrayRef;
use base64::Engine;
use base64::alphabet::{Alphabet, STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use sha2::Digest;
use xxhash_rust::xxh64::xxh64;

use crate::error::Result;
use crate::functions::call::{Kernel, KernelCall, invalid, reserve};
use crate::functions::parse::parse_hex;
use crate::functions::registry::Registry;
use crate::functions::shape::Shape::{Exactly, Text};
use crate::functions::shape::{BIGINT, INTEGER, VARBINARY, VARCHAR};
use crate::plan::{Type, Value, hex};

pub fn register(registry: &mut Registry) {
    registry.extend("length").scalar(&[VARBINARY], BIGINT, |call| {
        call.numbers(|row| Ok(call.bytes(0, row).len() as i64))
    });
    registry.extend("concat").scalar(&[VARBINARY], VARBINARY, concat).variadic();
    registry.extend("substr").scalar(&[VARBINARY, BIGINT, BIGINT], VARBINARY, part).optional(1);
    registry.extend("reverse").scalar(&[VARBINARY], VARBINARY, |call| {
        map(call, |bytes| bytes.iter().rev().copied().collect())
    });
    registry
        .define(&["uuid"], "A random UUID")
        .scalar(&[], Exactly(Type::Uuid), uuid)
        .nondeterministic();
    register_encodings(registry);
    let mut hash = |names, description, kernel: Kernel| {
        registry.define(names, description).scalar(&[VARBINARY], VARBINARY, kernel);
    };
    hash(&["md5"], "The MD5 hash", digest::<md5::Md5>);
    hash(&["sha1"], "The SHA-1 hash", digest::<sha1::Sha1>);
    hash(&["sha256"], "The SHA-256 hash", digest::<sha2::Sha256>);
    hash(&["sha512"], "The SHA-512 hash", digest::<sha2::Sha512>);
    hash(&["xxhash64"], "The xxHash64 hash", |call| {
        map(call, |it| xxh64(it, 0).to_be_bytes().into())
    });
    hash(&["murmur3"], "The 128-bit MurmurHash3", |call| {
        map(call, |it| {
            <[u64; 2]>::from(mur3::murmurhash3_x64_128(it, 0)).map(u64::to_le_bytes).concat()
        })
    });
    registry.define(&["crc32"], "The CRC-32 checksum").scalar(&[VARBINARY], BIGINT, |call| {
        call.numbers(|row| {
            let mut crc = flate2::Crc::new();
            crc.update(call.bytes(0, row));
            Ok(i64::from(crc.sum()))
        })
    });
}

fn register_encodings(registry: &mut Registry) {
    let mut encoder = |names, description, kernel: Kernel| {
        registry.define(names, description).scalar(&[VARBINARY], VARCHAR, kernel);
    };
    encoder(&["from_utf8"], "The text that UTF-8 bytes spell", |call| {
        encode(call, |bytes| String::from_utf8_lossy(bytes).into_owned())
    });
    encoder(&["to_hex"], "Two hexadecimal digits for each byte", |call| {
        encode(call, |bytes| hex(bytes, "").to_uppercase())
    });
    encoder(&["to_base64"], "Encodes in Base64", |call| {
        encode(call, |it| base64(&STANDARD).encode(it))
    });
    encoder(&["to_base64url"], "Encodes in the Base64 of URLs", |call| {
        encode(call, |it| base64(&URL_SAFE).encode(it))
    });
    let mut decoder = |names, description, kernel: Kernel| {
        registry.define(names, description).scalar(&[Text], VARBINARY, kernel);
    };
    decoder(&["to_utf8"], "The bytes of a text in UTF-8", |call| {
        decode(call, |it| Some(it.into()))
    });
    decoder(&["from_hex"], "Decodes hexadecimal digits", |call| decode(call, parse_hex));
    decoder(&["from_base64"], "Decodes Base64", |call| {
        decode(call, |it| base64(&STANDARD).decode(it).ok())
    });
    decoder(&["from_base64url"], "Decodes the Base64 of URLs", |call| {
        decode(call, |it| base64(&URL_SAFE).decode(it).ok())
    });
    for (to, from, integer) in [
        ("to_big_endian_32", "from_big_endian_32", INTEGER),
        ("to_big_endian_64", "from_big_endian_64", BIGINT),
    ] {
        let function = registry.define(&[to], "An integer's bytes, the highest first");
        function.scalar(std::slice::from_ref(&integer), VARBINARY, to_big_endian);
        let function = registry.define(&[from], "The integer that has these bytes");
        function.scalar(&[VARBINARY], integer, from_big_endian);
    }
}

fn base64(alphabet: &Alphabet) -> GeneralPurpose {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(alphabet, config.with_decode_padding_mode(DecodePaddingMode::Indifferent))
}

fn map(call: &KernelCall, f: fn(&[u8]) -> Vec<u8>) -> Result<ArrayRef> {
    call.values(&mut |row| Ok(Value::Bytes(f(call.bytes(0, row)).into())))
}

fn digest<D: Digest>(call: &KernelCall) -> Result<ArrayRef> {
    map(call, |bytes| D::digest(bytes).to_vec())
}

fn encode(call: &KernelCall, f: fn(&[u8]) -> String) -> Result<ArrayRef> {
    call.strings(&mut |row, out| {
        *out = f(call.bytes(0, row));
        Ok(())
    })
}

fn decode(call: &KernelCall, f: fn(&str) -> Option<Vec<u8>>) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let text = call.text(0).at(row);
        let bytes = f(text).ok_or_else(|| invalid(format!("Cannot decode '{text}'")))?;
        Ok(Value::Bytes(bytes.into()))
    })
}

fn concat(call: &KernelCall) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let parts: Vec<_> = (0..call.args.len()).map(|arg| call.bytes(arg, row)).collect();
        reserve(call.control, parts.iter().map(|part| 2 * part.len() as u64).sum())?;
        Ok(Value::Bytes(parts.concat().into()))
    })
}

fn part(call: &KernelCall) -> Result<ArrayRef> {
    let (starts, lengths) = (call.read::<i64>(1), call.integer_or(2, i64::MAX));
    call.values(&mut |row| {
        let (bytes, start) = (call.bytes(0, row), starts.at(row));
        let skipped = if start < 0 { bytes.len() as i64 + start } else { start - 1 };
        let rest = usize::try_from(skipped).ok().and_then(|at| bytes.get(at..)).unwrap_or_default();
        Ok(Value::Bytes(rest[..lengths(row).clamp(0, rest.len() as i64) as usize].into()))
    })
}

fn to_big_endian(call: &KernelCall) -> Result<ArrayRef> {
    let (numbers, skipped) =
        (call.read::<i64>(0), if call.types[0] == Type::Integer { 4 } else { 0 });
    call.values(&mut |row| Ok(Value::Bytes(numbers.at(row).to_be_bytes()[skipped..].into())))
}

fn from_big_endian(call: &KernelCall) -> Result<ArrayRef> {
    let width = if *call.result == Type::Integer { 4 } else { 8 };
    call.numbers(|row| match call.bytes(0, row) {
        bytes if bytes.len() == width => {
            Ok(bytes.iter().fold(0, |all, it| all << 8 | i64::from(*it)))
        }
        bytes => {
            Err(invalid(format!("expected {width}-byte input, but got instead: {}", bytes.len())))
        }
    })
}

/// Six of the bits say that it is of version 4, the random kind.
fn uuid(call: &KernelCall) -> Result<ArrayRef> {
    call.values(&mut |_| {
        let bits = fastrand::u128(..) & !(0xf << 76 | 0b11 << 62) | 4 << 76 | 0b10 << 62;
        Ok(Value::Bytes(bits.to_be_bytes().into()))
    })
}
