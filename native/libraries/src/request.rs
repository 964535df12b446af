//! From a call as Java describes it, as a routine with operands and attributes, to one that a provider can run.

use zonda_schema::{self as schema, Attribute, Operand, Routine};

use crate::{
    Axpy, Call, Dot, Element, Factoring, Fft, Gemm, Gemv, Lapack, Matrix, Nrm2, Signal, SparseProduct, Vector,
};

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
        schema::Element::I8 => Element::I8,
        schema::Element::I32 => Element::I32,
        schema::Element::I64 => Element::I64,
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
        let address = |index| {
            operand(index).map(|(operand, storage): (&Operand, u64)| (storage + operand.tensor.offset) as usize)
        };
        let lapack = |routine, count: usize| {
            let (a, others) =
                (Shaped::<3>::of(operand(0)?)?, (1..=count).map(|index| Shaped::<3>::of(operand(index)?)));
            let ([batch, m, n], others) = (a.sizes, others.collect::<Option<Vec<_>>>()?);
            let (width, statuses) = (others.last().map_or(0, |last| last.sizes[2]), address(count + 1)?);
            let others = [0, 1, 2].map(|index| others.get(index).unwrap_or(&a).matrix());
            let (a, workspace) = (a.matrix(), address(count + 2).unwrap_or(0));
            Some(Call::Lapack(Lapack { routine, element, batch, m, n, width, a, others, statuses, workspace }))
        };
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
            Routine::Fft | Routine::InverseFft | Routine::RealFft | Routine::InverseRealFft => {
                let inverse = matches!(call.routine, Routine::InverseFft | Routine::InverseRealFft);
                let real = matches!(call.routine, Routine::RealFft | Routine::InverseRealFft);
                let signal = signal_of(call.operands.get(usize::from(inverse))?)?;
                let (input, output, workspace) = (address(0)?, address(1)?, address(2).unwrap_or(0));
                Call::Fft(Fft { element, inverse, real, signal, alpha, input, output, workspace })
            }
            Routine::Lu => lapack(Factoring::Lu, 1)?,
            Routine::LuSolve => lapack(Factoring::LuSolve, 2)?,
            Routine::Cholesky => lapack(Factoring::Cholesky, 0)?,
            Routine::CholeskySolve => lapack(Factoring::CholeskySolve, 1)?,
            Routine::Qr => lapack(Factoring::Qr, 1)?,
            Routine::QrBasis => lapack(Factoring::QrBasis, 1)?,
            Routine::Eigh => lapack(Factoring::Eigh, 1)?,
            Routine::Svd => lapack(Factoring::Svd, 3)?,
            Routine::SparseProduct => {
                let (values, x, y) = (vector(0)?, Shaped::<2>::of(operand(3)?)?, Shaped::<2>::of(operand(4)?)?);
                Call::SparseProduct(SparseProduct {
                    element,
                    m: y.sizes[0],
                    n: y.sizes[1],
                    k: x.sizes[0],
                    entries: values.sizes[0],
                    alpha,
                    beta,
                    row_starts: address(1)?,
                    columns: address(2)?,
                    values: values.address,
                    x: x.matrix(),
                    y: y.matrix(),
                    workspace: address(5).unwrap_or(0),
                })
            }
        })
    }
}

/// The operand's last axis has the one or two parts of a number.
fn signal_of(operand: &Operand) -> Option<Signal> {
    let all = Vec::from_iter(operand.axes.iter().map(|axis| axis.size as usize));
    let (&[outer, ref block @ .., inner, _], mut sizes) = (&all[..], [1; 3]) else { return None };
    sizes.get_mut(..block.len())?.copy_from_slice(block);
    Some(Signal { outer, rank: block.len(), sizes, inner })
}
