//! SPIR-V's types, laid out as OpenCL C lays them out.

use rspirv::spirv::Word;
use rustc_hash::FxHashMap;
use zonda_ir::{Space, Type};

use super::{Result, malformed, unsupported};

/// The most scalars in one value. Memory of any size can still be reached through pointers.
const MAX_PARTS: u64 = 4096;
const MAX_NESTING: u32 = 64;

pub(super) enum Shape {
    /// Void too.
    Scalar(Type),
    Pointer(Space, Word),
    /// A vector or an array.
    Repeated {
        element: Word,
        count: u64,
    },
    /// Each member's type and offset.
    Struct(Vec<(Word, u64)>),
}

pub(super) struct Layout {
    pub shape: Shape,
    pub size: u64,
    pub align: u32,
    /// How many scalars it holds.
    pub parts: u64,
    nesting: u32,
}

#[derive(Default)]
pub(super) struct Types {
    layouts: FxHashMap<Word, Layout>,
    /// Types such as images. They are an error only where a kernel needs one.
    refused: FxHashMap<Word, crate::Error>,
}

impl Types {
    pub fn define(&mut self, id: Word, layout: Result<Layout>) {
        match layout {
            Ok(layout) if layout.nesting <= MAX_NESTING && layout.size <= u32::MAX.into() => {
                self.layouts.insert(id, layout);
            }
            Ok(_) => self.define(id, unsupported("a type over 4 GiB, or nested too deeply")),
            Err(error) => drop(self.refused.insert(id, error)),
        }
    }

    pub fn get(&self, id: Word) -> Result<&Layout> {
        match (self.layouts.get(&id), self.refused.get(&id)) {
            (Some(layout), _) => Ok(layout),
            (_, Some(error)) => Err(error.clone()),
            _ => malformed(format!("%{id} is not a type")),
        }
    }

    pub fn scalar_layout(ty: Type) -> Layout {
        let parts = (ty != Type::Void).into();
        Layout { shape: Shape::Scalar(ty), size: ty.bytes().into(), align: ty.bytes().max(1), parts, nesting: 0 }
    }

    pub fn pointer_layout(space: Space, pointee: Word) -> Layout {
        Layout { shape: Shape::Pointer(space, pointee), ..Types::scalar_layout(Type::Ptr(space)) }
    }

    pub fn array_layout(&self, element: Word, count: u64) -> Result<Layout> {
        let inner = self.get(element)?;
        if inner.size == 0 {
            return malformed("an array or vector of nothing");
        }
        let (size, parts) = (inner.size.saturating_mul(count), inner.parts.saturating_mul(count));
        Ok(Layout {
            shape: Shape::Repeated { element, count },
            size,
            align: inner.align,
            parts,
            nesting: inner.nesting + 1,
        })
    }

    /// A vector of three takes the room of four, and any vector is aligned to its size.
    pub fn vector_layout(&self, element: Word, count: u64) -> Result<Layout> {
        if !matches!(count, 2 | 3 | 4 | 8 | 16) {
            return malformed(format!("a vector of {count}"));
        }
        let align = self.scalar(element)?.bytes() * count.next_power_of_two() as u32;
        Ok(Layout { size: align.into(), align, ..self.array_layout(element, count)? })
    }

    pub fn struct_layout(&self, members: &[Word], packed: bool) -> Result<Layout> {
        let (mut size, mut align, mut parts, mut nesting) = (0u64, 1, 0, 0);
        let mut placed = Vec::new();
        for &member in members {
            let inner = self.get(member)?;
            let member_align = if packed { 1 } else { inner.align };
            let offset = size.next_multiple_of(member_align.into());
            placed.push((member, offset));
            (size, align) = (offset + inner.size, align.max(member_align));
            (parts, nesting) = (parts + inner.parts, nesting.max(inner.nesting + 1));
        }
        Ok(Layout { shape: Shape::Struct(placed), size: size.next_multiple_of(align.into()), align, parts, nesting })
    }

    pub fn scalar(&self, id: Word) -> Result<Type> {
        match self.get(id)?.shape {
            Shape::Scalar(ty) => Ok(ty),
            Shape::Pointer(space, _) => Ok(Type::Ptr(space)),
            _ => malformed(format!("%{id} is not a scalar type")),
        }
    }

    /// A scalar's own type, or that of a vector's components.
    pub fn component(&self, id: Word) -> Result<Type> {
        match self.get(id)?.shape {
            Shape::Repeated { element, .. } => self.scalar(element),
            _ => self.scalar(id),
        }
    }

    pub fn pointee(&self, id: Word) -> Result<Word> {
        match self.get(id)?.shape {
            Shape::Pointer(_, pointee) => Ok(pointee),
            _ => malformed(format!("%{id} is not a pointer type")),
        }
    }

    /// A member's type, its offset in bytes, and the number of scalars before it.
    pub fn member(&self, id: Word, index: u64) -> Result<(Word, u64, u64)> {
        match self.get(id)?.shape {
            Shape::Repeated { element, count } if index < count => {
                let inner = self.get(element)?;
                Ok((element, inner.size * index, inner.parts * index))
            }
            Shape::Struct(ref members) if index < members.len() as u64 => {
                let before = members[..index as usize].iter().map(|member| Ok(self.get(member.0)?.parts));
                let (member, offset) = members[index as usize];
                Ok((member, offset, before.sum::<Result<u64>>()?))
            }
            _ => malformed(format!("%{id} has no member {index}")),
        }
    }

    /// The offset and type of each scalar in a value of this type.
    pub fn parts(&self, id: Word) -> Result<Vec<(u64, Type)>> {
        let count = self.get(id)?.parts;
        if count > MAX_PARTS {
            return unsupported(format!("a value of {count} scalars; the limit is {MAX_PARTS}"));
        }
        let mut parts = Vec::new();
        let mut pending = vec![(id, 0)];
        while let Some((id, start)) = pending.pop() {
            let layout = self.get(id)?;
            match layout.shape {
                _ if layout.parts == 0 => {}
                Shape::Scalar(_) | Shape::Pointer(..) => parts.push((start, self.scalar(id)?)),
                Shape::Repeated { element, count } => {
                    let size = self.get(element)?.size;
                    pending.extend((0..count).rev().map(|index| (element, start + index * size)));
                }
                Shape::Struct(ref members) => pending.extend(members.iter().rev().map(|&(id, at)| (id, start + at))),
            }
        }
        Ok(parts)
    }
}
