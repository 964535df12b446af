//! From a call as Java describes it, as a routine with operands and attributes, to one that a provider can run.

use zonda_schema::{self as schema, Attribute, Operand, Routine};

use crate::{Axpy, Call, Dot, Element, Fft, Gemm, Gemv, Matrix, Nrm2, Spectral, Vector};

/// An operand with this many axes, the last of which varies fastest.
struct Shaped<const AXES: usize> {
    address: usize,
    sizes: [usize; AXES],
    strides: [isize; AXES],
}

impl<const AXES: usize> Shaped<AXES> {
    fn of((operand, storage): (&Operand, u64)) -> Option<Self> {
        let axes: &[schema::Axis; AXES] = operand.axes[..].try_into().ok()?;
        let (sizes, strides) =
            (axes.each_ref().map(|it| it.size as usize), axes.each_ref().map(|it| it.stride as isize));
        Some(Shaped { address: (storage + operand.tensor.offset) as usize, sizes, strides })
    }

    fn vector(&self) -> Vector {
        Vector { address: self.address, stride: self.strides[0] }
    }

    fn matrix(&self) -> Matrix {
        let (row_stride, column_stride) = (self.strides[AXES - 2], self.strides[AXES - 1]);
        Matrix {
            address: self.address,
            row_stride,
            column_stride,
            batch_stride: if AXES > 2 { self.strides[0] } else { 0 },
        }
    }
}

fn element_of(operand: &Operand) -> Element {
    match operand.element {
        schema::Element::F16 => Element::F16,
        schema::Element::F32 => Element::F32,
        schema::Element::F64 => Element::F64,
        schema::Element::Bf16 => Element::Bf16,
    }
}

impl Call {
    /// `storage` gives the address of the storage of each operand. `None` if those are not what the routine takes.
    pub fn new(call: &schema::Call, storage: impl Fn(usize) -> u64) -> Option<Call> {
        let (mut alpha, mut beta, mut tf32) = (1.0, 0.0, false);
        for attribute in &call.attributes {
            match *attribute {
                Attribute::Alpha { value } => alpha = value.0,
                Attribute::Beta { value } => beta = value.0,
                Attribute::AllowTf32 {} => tf32 = true,
            }
        }
        let (element, output) = (element_of(call.operands.first()?), element_of(call.operands.last()?));
        let operand = |index| Some((call.operands.get(index)?, storage(index)));
        let (vector, scalar) = (|index| Shaped::<1>::of(operand(index)?), |index| Shaped::<0>::of(operand(index)?));
        Some(match call.routine {
            Routine::Gemm => {
                let [a, b, c] = [0, 1, 2].map(|index| Shaped::<3>::of(operand(index)?));
                let ([batch, m, n], k) = (c.as_ref()?.sizes, a.as_ref()?.sizes[2]);
                let (a, b, c) = (a?.matrix(), b?.matrix(), c?.matrix());
                Call::Gemm(Gemm { input: element, output, tf32, batch, m, n, k, alpha, beta, a, b, c })
            }
            Routine::Gemv => {
                let (a, x, y) = (Shaped::<2>::of(operand(0)?)?, vector(1)?.vector(), vector(2)?.vector());
                Call::Gemv(Gemv { element, m: a.sizes[0], n: a.sizes[1], alpha, beta, a: a.matrix(), x, y })
            }
            Routine::Axpy => {
                let (x, y) = (vector(0)?, vector(1)?);
                Call::Axpy(Axpy { element, n: x.sizes[0], alpha, x: x.vector(), y: y.vector() })
            }
            Routine::Dot => {
                let (x, y, result) = (vector(0)?, vector(1)?.vector(), scalar(2)?.address);
                Call::Dot(Dot { element, n: x.sizes[0], x: x.vector(), y, result })
            }
            Routine::Nrm2 => {
                let (x, result) = (vector(0)?, scalar(1)?.address);
                Call::Nrm2(Nrm2 { element, n: x.sizes[0], x: x.vector(), result })
            }
            Routine::Fft | Routine::InverseFft => {
                let (from, to) = (Shaped::<4>::of(operand(0)?)?, Shaped::<4>::of(operand(1)?)?);
                let [outer, n, inner, 2] = from.sizes else { return None };
                let packed = [2 * n * inner, 2 * inner, 2, 1].map(|stride| stride as isize);
                let (inverse, input, output) = (matches!(call.routine, Routine::InverseFft), from.address, to.address);
                (to.sizes == from.sizes && from.strides == packed && to.strides == packed)
                    .then_some(Call::Fft(Fft { element, inverse, outer, n, inner, alpha, input, output }))?
            }
            Routine::Eigh | Routine::Svd => {
                let matrices = |index| Some(Shaped::<3>::of(operand(index)?)?.matrix());
                let [batch, m, n] = Shaped::<3>::of(operand(0)?)?.sizes;
                let v = if matches!(call.routine, Routine::Svd) { Some(matrices(3)?) } else { None };
                Call::Spectral(Spectral {
                    element,
                    batch,
                    m,
                    n,
                    a: matrices(0)?,
                    values: matrices(1)?,
                    u: matrices(2)?,
                    v,
                })
            }
        })
    }
}
