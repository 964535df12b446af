//! The little that the driver itself must know of a SPIR-V module. Engines do the real reading and checking.

use std::collections::HashMap;

const HEADER_WORDS: usize = 5;
const EXECUTION_MODE: u32 = 16;
const LOCAL_SIZE: u32 = 17;
const TYPE_BOOL: u32 = 20;
const TYPE_INT: u32 = 21;
const TYPE_FLOAT: u32 = 22;
const TYPE_ARRAY: u32 = 28;
const TYPE_POINTER: u32 = 32;
const CONSTANT: u32 = 43;
const SPEC_CONSTANT_TRUE: u32 = 48;
const SPEC_CONSTANT: u32 = 50;
const VARIABLE: u32 = 59;
const FUNCTION_STORAGE: u32 = 7;
const DECORATE: u32 = 71;
const SPEC_ID: u32 = 1;
const CONVERT_U_TO_PTR: u32 = 120;

/// Visits each opcode and its operands, up to the first malformed instruction.
fn scan(bytes: &[u8], mut visit: impl FnMut(u32, &[u32])) {
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    while let Some(([first, operands @ ..], after)) =
        rest.first().and_then(|word| rest.split_at_checked((word >> 16) as usize))
    {
        visit(first & 0xffff, operands);
        rest = after;
    }
}

pub fn uses_double(bytes: &[u8]) -> bool {
    let mut found = false;
    scan(bytes, |opcode, operands| found |= matches!((opcode, operands), (TYPE_FLOAT, [_, 64, ..])));
    found
}

pub fn makes_pointers(bytes: &[u8]) -> bool {
    let mut found = false;
    scan(bytes, |opcode, _| found |= opcode == CONVERT_U_TO_PTR);
    found
}

/// The size of the largest private variable that is an array of numbers.
pub fn private_bytes(bytes: &[u8]) -> u32 {
    // For a type its size, for a pointer that of what it leads to, and for a constant its value.
    let (mut known, mut largest) = (HashMap::<u32, u32>::new(), 0);
    scan(bytes, |opcode, operands| {
        let of = |id| known.get(&id).copied().unwrap_or(0);
        let (id, number) = match (opcode, operands) {
            (TYPE_INT | TYPE_FLOAT, &[ty, bits, ..]) => (ty, bits / 8),
            (CONSTANT, &[_, id, value, ..]) => (id, value),
            (TYPE_ARRAY, &[ty, element, length]) => (ty, of(element).saturating_mul(of(length))),
            (TYPE_POINTER, &[ty, _, pointee]) => (ty, of(pointee)),
            (VARIABLE, &[ty, _, FUNCTION_STORAGE, ..]) => return largest = largest.max(of(ty)),
            _ => return,
        };
        known.insert(id, number);
    });
    largest
}

/// The sizes of group that kernels require.
pub fn group_sizes(bytes: &[u8]) -> Vec<[u32; 3]> {
    let mut sizes = Vec::new();
    scan(bytes, |opcode, operands| {
        if let (EXECUTION_MODE, &[_, LOCAL_SIZE, x, y, z]) = (opcode, operands) {
            sizes.push([x, y, z]);
        }
    });
    sizes
}

/// The size in bytes of each specialisation constant, by its id.
pub fn constant_sizes(bytes: &[u8]) -> HashMap<u32, u32> {
    let (mut ids, mut types, mut sizes) = (HashMap::new(), HashMap::new(), HashMap::new());
    scan(bytes, |opcode, operands| match (opcode, operands) {
        (DECORATE, &[constant, SPEC_ID, id]) => drop(ids.insert(constant, id)),
        (TYPE_BOOL, &[ty]) => drop(types.insert(ty, 1)),
        (TYPE_INT | TYPE_FLOAT, &[ty, bits @ (8 | 16 | 32 | 64), ..]) => drop(types.insert(ty, bits / 8)),
        (SPEC_CONSTANT_TRUE..=SPEC_CONSTANT, [ty, constant, ..]) => {
            sizes.extend(ids.get(constant).copied().zip(types.get(ty).copied()));
        }
        _ => {}
    });
    sizes
}
