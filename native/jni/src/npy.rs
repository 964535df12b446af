//! The exports that read and write the headers of NumPy's `.npy` files.

use jni::objects::{JByteArray, JClass, JLongArray, JString};
use jni::{EnvUnowned, jni_mangle};
use npyz::{DType, NpyHeader, Order, WriteOptions, WriterBuilder};

use crate::arrays::{new_bytes, read_array};
use crate::boundary::{Error, boundary};

const MAX_BRACKETS: usize = 4;

/// Gives the header's length, the type, `C` or `F` for the order, and the extents, with spaces between.
#[jni_mangle("dev.zonda.internal.Native")]
pub fn read_npy_header<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    start: JByteArray<'local>,
) -> JString<'local> {
    boundary(env, |env| {
        let start = env.convert_byte_array(&start)?;
        // The parser recurses, and backtracks at each level.
        if start.starts_with(b"\x93NUMPY") && !header_text(&start).is_some_and(is_shallow) {
            return Err(Error::argument("it holds records, or its header is damaged or too long"));
        }
        let mut rest = &start[..];
        let header = NpyHeader::from_reader(&mut rest).map_err(|error| Error::argument(error.to_string()))?;
        let DType::Plain(ty) = header.dtype() else {
            return Err(Error::argument(format!("it holds records: {}", header.dtype().descr())));
        };
        let order = if header.order() == Order::Fortran { 'F' } else { 'C' };
        let extents = String::from_iter(header.shape().iter().map(|extent| format!(" {extent}")));
        Ok(env.new_string(format!("{} {ty} {order}{extents}", start.len() - rest.len()))?)
    })
}

#[jni_mangle("dev.zonda.internal.Native")]
pub fn write_npy_header<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    ty: JString<'local>,
    shape: JLongArray<'local>,
) -> JByteArray<'local> {
    boundary(env, |env| {
        let ty = ty.try_to_string(env)?.parse().map_err(|_| Error::argument("NumPy has no such type"))?;
        let shape = read_array(env, &shape)?;
        let options = WriteOptions::new_header_only().dtype(DType::Plain(ty)).shape(bytemuck::cast_slice(&shape));
        let header =
            options.writer(Vec::new()).write_header_only().map_err(|error| Error::argument(error.to_string()))?;
        new_bytes(env, &header)
    })
}

fn is_shallow(text: &[u8]) -> bool {
    text.iter().filter(|byte| b"([{".contains(byte)).count() <= MAX_BRACKETS
}

/// The header's text, if it is all there. Its length has two bytes in version 1, and four after that.
fn header_text(start: &[u8]) -> Option<&[u8]> {
    let first = if start.get(6) == Some(&1) { 10 } else { 12 };
    let length = zonda_ir::eval::bits_of(start.get(8..first)?) as usize;
    start.get(first..first + length)
}
