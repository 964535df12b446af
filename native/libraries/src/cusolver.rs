//! cuSOLVER's dense routines, on the CUDA engine.

use std::ffi::{c_char, c_int, c_void};
use std::sync::Arc;

use parking_lot::Mutex;
use zonda_vendor::Search;
use zonda_ze::{self as ze, CommandList, Device, Order};

use crate::nvidia::{self, At, Handle, Lazy, call, check, data_type, failure};
use crate::provider::{Library, Opened, with_queue};
use crate::{Call, Element, Factoring, Lapack};

/// Each matrix of a batch takes a call, so smaller ones are faster all at once, in the built-in kernels.
const LEAST_IN_BATCH: usize = 128;
const LOWER: c_int = 0;
const AS_STORED: c_int = 0;
const WITH_VECTORS: c_int = 1;
const ALL_VECTORS: c_char = b'A' as c_char;

type Bytes = *mut usize;

zonda_vendor::functions! {
    struct Api {
        fn cusolverDnCreate(handle: *mut Handle) -> c_int;
        fn cusolverDnCreateParams(options: *mut Handle) -> c_int;
        fn cusolverDnSetStream(handle: Handle, stream: *mut c_void) -> c_int;
        fn cusolverDnXgetrf_bufferSize(
            handle: Handle, options: Handle, m: i64, n: i64, a_type: c_int, a: At, lda: i64, compute: c_int,
            device: Bytes, host: Bytes,
        ) -> c_int;
        fn cusolverDnXgetrf(
            handle: Handle, options: Handle, m: i64, n: i64, a_type: c_int, a: At, lda: i64, pivots: At, compute: c_int,
            device: At, device_bytes: usize, host: At, host_bytes: usize, info: At,
        ) -> c_int;
        fn cusolverDnXgetrs(
            handle: Handle, options: Handle, transpose: c_int, n: i64, width: i64, a_type: c_int, a: At, lda: i64,
            pivots: At, b_type: c_int, b: At, ldb: i64, info: At,
        ) -> c_int;
        fn cusolverDnXpotrf_bufferSize(
            handle: Handle, options: Handle, triangle: c_int, n: i64, a_type: c_int, a: At, lda: i64, compute: c_int,
            device: Bytes, host: Bytes,
        ) -> c_int;
        fn cusolverDnXpotrf(
            handle: Handle, options: Handle, triangle: c_int, n: i64, a_type: c_int, a: At, lda: i64, compute: c_int,
            device: At, device_bytes: usize, host: At, host_bytes: usize, info: At,
        ) -> c_int;
        fn cusolverDnXpotrs(
            handle: Handle, options: Handle, triangle: c_int, n: i64, width: i64, a_type: c_int, a: At, lda: i64,
            b_type: c_int, b: At, ldb: i64, info: At,
        ) -> c_int;
        fn cusolverDnXgeqrf_bufferSize(
            handle: Handle, options: Handle, m: i64, n: i64, a_type: c_int, a: At, lda: i64, tau_type: c_int, tau: At,
            compute: c_int, device: Bytes, host: Bytes,
        ) -> c_int;
        fn cusolverDnXgeqrf(
            handle: Handle, options: Handle, m: i64, n: i64, a_type: c_int, a: At, lda: i64, tau_type: c_int, tau: At,
            compute: c_int, device: At, device_bytes: usize, host: At, host_bytes: usize, info: At,
        ) -> c_int;
        fn cusolverDnSorgqr_bufferSize(
            handle: Handle, m: c_int, n: c_int, k: c_int, a: At, lda: c_int, tau: At, elements: *mut c_int,
        ) -> c_int;
        fn cusolverDnDorgqr_bufferSize(
            handle: Handle, m: c_int, n: c_int, k: c_int, a: At, lda: c_int, tau: At, elements: *mut c_int,
        ) -> c_int;
        fn cusolverDnSorgqr(
            handle: Handle, m: c_int, n: c_int, k: c_int, a: At, lda: c_int, tau: At, device: At, elements: c_int, info: At,
        ) -> c_int;
        fn cusolverDnDorgqr(
            handle: Handle, m: c_int, n: c_int, k: c_int, a: At, lda: c_int, tau: At, device: At, elements: c_int, info: At,
        ) -> c_int;
        fn cusolverDnXsyevd_bufferSize(
            handle: Handle, options: Handle, job: c_int, triangle: c_int, n: i64, a_type: c_int, a: At, lda: i64,
            w_type: c_int, w: At, compute: c_int, device: Bytes, host: Bytes,
        ) -> c_int;
        fn cusolverDnXsyevd(
            handle: Handle, options: Handle, job: c_int, triangle: c_int, n: i64, a_type: c_int, a: At, lda: i64,
            w_type: c_int, w: At, compute: c_int, device: At, device_bytes: usize, host: At, host_bytes: usize, info: At,
        ) -> c_int;
        fn cusolverDnXgesvd_bufferSize(
            handle: Handle, options: Handle, u_job: c_char, vt_job: c_char, m: i64, n: i64, a_type: c_int, a: At, lda: i64,
            s_type: c_int, s: At, u_type: c_int, u: At, ldu: i64, vt_type: c_int, vt: At, ldvt: i64, compute: c_int,
            device: Bytes, host: Bytes,
        ) -> c_int;
        fn cusolverDnXgesvd(
            handle: Handle, options: Handle, u_job: c_char, vt_job: c_char, m: i64, n: i64, a_type: c_int, a: At, lda: i64,
            s_type: c_int, s: At, u_type: c_int, u: At, ldu: i64, vt_type: c_int, vt: At, ldvt: i64, compute: c_int,
            device: At, device_bytes: usize, host: At, host_bytes: usize, info: At,
        ) -> c_int;
    }
}

struct Solver {
    api: Api,
    /// It holds the stream of the call in progress.
    handle: Handle,
    options: Handle,
    /// Workspaces on the host, from the smallest on. They are kept, since work in flight may use them.
    rooms: Vec<Vec<u64>>,
}

type Cusolver = Lazy<Mutex<Solver>>;

pub fn open(device: &Device) -> Opened {
    Ok(Arc::new(Cusolver::new(device, |device| {
        let linux = ["libcusolver.so.12", "libcusolver.so.11", "libcusolver.so.11"];
        let windows = ["cusolver64_12.dll", "cusolver64_11.dll", "cusolver64_11.dll"];
        let search = Search::new("cuSOLVER", "zonda.cusolver.library", "cusolverDnCreate");
        let (api, mut handle, mut options) = (Api::load(&nvidia::find(device, search, linux, windows)?)?, 0, 0);
        // SAFETY: the outputs are writable.
        unsafe {
            call!(api, cusolverDnCreate(&mut handle))?;
            call!(api, cusolverDnCreateParams(&mut options))?;
        }
        Ok(Mutex::new(Solver { api, handle, options, rooms: Vec::new() }))
    })))
}

/// The address and the leading dimension of each operand, for one matrix of the batch.
fn operands(call: &Lapack, index: usize) -> [(At, i64); 4] {
    let has_pivots = matches!(call.routine, Factoring::Lu | Factoring::LuSolve);
    [0, 1, 2, 3].map(|place| {
        let matrix = if place == 0 { call.a } else { call.others[place - 1] };
        let bytes = if has_pivots && place == 1 { Element::I64 } else { call.element }.bytes();
        (Lapack::address(matrix, index, bytes), (matrix.column_stride as i64).max(call.m as i64))
    })
}

impl Solver {
    /// The bytes of workspace on the device and on the host. The device's context is current.
    #[rustfmt::skip] // As in the declarations.
    fn sizes(&self, call: &Lapack) -> Result<[usize; 2], String> {
        let (Solver { api, handle, options, .. }, ty) = (self, data_type(call.element));
        let ([(a, lda), (b, _), (u, ldu), (vt, ldvt)], m, n) = (operands(call, 0), call.m as i64, call.n as i64);
        let (h, o, mut device, mut host, mut elements) = (*handle, *options, 0, 0, 0);
        // SAFETY: the outputs are writable, and no operand is read.
        unsafe {
            match call.routine {
                Factoring::LuSolve | Factoring::CholeskySolve => Ok(()),
                Factoring::Lu => call!(api, cusolverDnXgetrf_bufferSize(h, o, m, n, ty, a, lda, ty, &mut device, &mut host)),
                Factoring::Cholesky => call!(api, cusolverDnXpotrf_bufferSize(
                    h, o, LOWER, n, ty, a, lda, ty, &mut device, &mut host,
                )),
                Factoring::Qr => call!(api, cusolverDnXgeqrf_bufferSize(
                    h, o, m, n, ty, a, lda, ty, b, ty, &mut device, &mut host,
                )),
                Factoring::QrBasis => {
                    let wide = call.element == Element::F64;
                    let ask = if wide { api.cusolverDnDorgqr_bufferSize } else { api.cusolverDnSorgqr_bufferSize };
                    check("orgqr", ask(h, m as c_int, n as c_int, n as c_int, a, lda as c_int, b, &mut elements))
                }
                Factoring::Eigh => call!(api, cusolverDnXsyevd_bufferSize(
                    h, o, WITH_VECTORS, LOWER, n, ty, a, lda, ty, b, ty, &mut device, &mut host,
                )),
                Factoring::Svd => call!(api, cusolverDnXgesvd_bufferSize(
                    h, o, ALL_VECTORS, ALL_VECTORS, m, n, ty, a, lda, ty, b, ty, u, ldu, ty, vt, ldvt, ty, &mut device, &mut host,
                )),
            }?;
        }
        Ok([device + elements as usize * call.element.bytes(), host])
    }

    /// # Safety
    /// The call's memory is good until the stream has passed it.
    #[rustfmt::skip] // As in the declarations.
    unsafe fn enqueue(&mut self, stream: *mut c_void, call: &Lapack) -> Result<(), String> {
        let [bytes, host_bytes] = self.sizes(call)?;
        if self.rooms.last().is_none_or(|room| size_of_val(&room[..]) < host_bytes) {
            self.rooms.push(vec![0; host_bytes.div_ceil(8).next_power_of_two()]);
        }
        let (host, ty) = (self.rooms.last_mut().map_or(0, |room| room.as_mut_ptr() as At), data_type(call.element));
        let (api, h, o, room) = (&self.api, self.handle, self.options, call.workspace);
        let [m, n, width] = [call.m, call.n, call.width].map(|size| size as i64);
        // SAFETY: both workspaces have the sizes that were asked for, and the caller vouches for the rest.
        unsafe {
            call!(api, cusolverDnSetStream(h, stream))?;
            (0..call.batch).try_for_each(|index| {
                let ([(a, lda), (b, ldb), (c, ldc), (vt, ldvt)], info) = (operands(call, index), call.statuses + 4 * index);
                match call.routine {
                    Factoring::Lu => call!(api, cusolverDnXgetrf(
                        h, o, m, n, ty, a, lda, b, ty, room, bytes, host, host_bytes, info,
                    )),
                    // Even pivots that swap nothing would take it longer than the rest of its work.
                    Factoring::LuSolve => call!(api, cusolverDnXgetrs(h, o, AS_STORED, n, width, ty, a, lda, 0, ty, c, ldc, info)),
                    Factoring::Cholesky => call!(api, cusolverDnXpotrf(
                        h, o, LOWER, n, ty, a, lda, ty, room, bytes, host, host_bytes, info,
                    )),
                    Factoring::CholeskySolve => call!(api, cusolverDnXpotrs(h, o, LOWER, n, width, ty, a, lda, ty, b, ldb, info)),
                    Factoring::Qr => call!(api, cusolverDnXgeqrf(
                        h, o, m, n, ty, a, lda, ty, b, ty, room, bytes, host, host_bytes, info,
                    )),
                    Factoring::QrBasis => {
                        let make = if call.element == Element::F64 { api.cusolverDnDorgqr } else { api.cusolverDnSorgqr };
                        let elements = (bytes / call.element.bytes()) as c_int;
                        check("orgqr", make(h, m as c_int, n as c_int, n as c_int, a, lda as c_int, b, room, elements, info))
                    }
                    Factoring::Eigh => call!(api, cusolverDnXsyevd(
                        h, o, WITH_VECTORS, LOWER, n, ty, a, lda, ty, b, ty, room, bytes, host, host_bytes, info,
                    )),
                    Factoring::Svd => call!(api, cusolverDnXgesvd(
                        h, o, ALL_VECTORS, ALL_VECTORS, m, n, ty, a, lda, ty, b, ty, c, ldc, ty, vt, ldvt, ty,
                        room, bytes, host, host_bytes, info,
                    )),
                }
            })
        }
    }
}

impl Library for Cusolver {
    fn supports(&self, call: &Call) -> bool {
        let Call::Lapack(Lapack { batch, m, n, .. }) = *call else { return false };
        (batch == 1 || m.min(n) >= LEAST_IN_BATCH) && m * n <= i32::MAX as usize
    }

    fn start(&self) -> Result<(), String> {
        self.get().map(drop)
    }

    fn workspace(&self, call: &Call) -> Result<usize, String> {
        let (Call::Lapack(call), solver) = (call, self.get()?) else { return Ok(0) };
        with_queue(&self.device, |_| Ok(solver.lock().sizes(call)?[0]))
    }

    unsafe fn append(self: Arc<Self>, list: &mut CommandList, call: &Call, order: Order<'_>) -> ze::Result<()> {
        let Call::Lapack(call) = *call else { return Err(failure("cusolver", "it only factors and solves")) };
        // SAFETY: as the caller says. Some routines wait for the device, so a graph cannot hold them.
        unsafe { list.append_callback(false, order, move |queue| self.get()?.lock().enqueue(queue.stream, &call)) }
    }
}
