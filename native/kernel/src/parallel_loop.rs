//! What a Java kernel means, before anything is decided about how a device will run it.

use zonda_ir::{Kernel, Location, Op, Type, Value};

use crate::StackFrame;

/// One body for each point of a [`Form`](crate::Form)'s range, in any order.
#[derive(Clone, Debug)]
pub struct ParallelLoop {
    /// It finds its place in [`Op::Index`]. A reduction's body yields one element. In a kernel that is written for
    /// groups, the index is that of the group, and the body is that of one of its work-items.
    pub body: Function,
    /// Of a reduction: yields what two values come to.
    pub combiner: Option<Function>,
    /// Where the user's code starts.
    pub start: Option<StackFrame>,
    /// How many buffers [`Parameter::Address`] numbers.
    pub bindings: usize,
    /// The bindings that are tables of the elements of arrays which are themselves in a table. A row of one is found by
    /// adding an index to the number of its array's first row, which is loaded from that other table.
    pub nested_tables: Vec<u32>,
    /// The bindings whose ints say where rows start in another buffer. No two rows overlap, and no access leaves its row.
    pub row_starts: Vec<u32>,
    /// The scalars that are read from a field that is not final, and so may differ between the runs of a plan.
    pub changeable_scalars: Vec<u32>,
}

/// Code, and what each of its arguments is.
#[derive(Clone, Debug)]
pub struct Function {
    pub kernel: Kernel,
    pub parameters: Vec<Parameter>,
    /// Where each barrier is, and the site to throw from if only part of a group gets there.
    pub barrier_sites: Vec<(Option<Location>, u32)>,
    /// Where the code branches on which of several arrays or objects a reference stands for.
    pub fork_sites: Vec<Option<Location>>,
}

/// Axes are 0 to 2, for x, y and z.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Parameter {
    /// This one of the launch's scalars: a captured primitive, or the length of an array.
    Scalar(u32),
    /// The address of the first byte of the buffer that has this binding. Two bindings may name one buffer.
    Address(u32),
    /// The launch's [`Extent`](crate::Extent) along an axis.
    Count(u8),
    /// The first or the second value that a combiner takes. No entry point has one.
    Operand(u8),

    // The rest come with a schedule.
    /// The first index of this dispatch along an axis.
    Start(u8),
    /// One more than its last index.
    End(u8),
    /// How many elements each group takes, where they are [spread](crate::Spread) in chunks.
    Chunk,
    /// The bits of a reduction's identity.
    Identity,
    /// The address of a reduction's partial results, in its [`Workspace`](crate::Workspace).
    Partials,
    /// The address of the [`Arena`](crate::Arena), likewise.
    Arena,
    /// The address that gets a reduction's result.
    Result,
    /// The address of a `u32` in device memory. It is 0 until a work-item throws.
    FaultClaim,
    /// The address of a [`FaultReport`](crate::FaultReport) in host memory, zeroed.
    FaultReport,
    /// Always 0, which the device's compiler cannot know.
    Zero,
}

impl Function {
    pub fn new(kernel: Kernel) -> Function {
        Function { kernel, parameters: Vec::new(), barrier_sites: Vec::new(), fork_sites: Vec::new() }
    }

    /// What a value is, if it is an argument.
    pub fn parameter_of(&self, value: Value) -> Option<Parameter> {
        let Op::Argument { index, .. } = self.kernel[value].op else { return None };
        Some(self.parameters[index as usize])
    }

    /// The argument for a parameter, which is added unless it is there.
    pub fn parameter(&mut self, parameter: Parameter, ty: Type, name: impl FnOnce() -> String) -> Value {
        if let Some(index) = self.parameters.iter().position(|&known| known == parameter) {
            return self.kernel.leaf(Op::Argument { index: index as u32, offset: 0 }, ty);
        }
        self.parameters.push(parameter);
        self.kernel.add_argument(name(), ty)
    }
}

impl ParallelLoop {
    /// The body, and then any combiner.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        std::iter::once(&self.body).chain(&self.combiner)
    }

    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        std::iter::once(&mut self.body).chain(&mut self.combiner)
    }

    /// The Java method, for people to read.
    pub fn name(&self) -> String {
        self.start.as_ref().map_or_else(|| "kernel".into(), |start| format!("{}.{}", start.class, start.method))
    }
}
