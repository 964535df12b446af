//! cuSPARSE's products, on the CUDA engine.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use parking_lot::Mutex;
use zonda_vendor::Search;
use zonda_ze::{self as ze, CommandList, Device, Order};

use crate::nvidia::{self, At, Handle, Lazy, Scalar, call, data_type, failure};
use crate::provider::{Library, Opened, with_queue};
use crate::recent::Recent;
use crate::{Call, Element, Matrix, SparseProduct};

const INDEX_32: c_int = 2;
const FROM_ZERO: c_int = 0;
const BY_ROWS: c_int = 2;
const AS_STORED: c_int = 0;
const DEFAULT_ALGORITHM: c_int = 0;

zonda_vendor::functions! {
    struct Api {
        fn cusparseCreate(handle: *mut Handle) -> c_int;
        fn cusparseSetStream(handle: Handle, stream: *mut c_void) -> c_int;
        fn cusparseCreateCsr(
            matrix: *mut Handle, rows: i64, columns: i64, entries: i64, row_starts: At, indices: At, values: At,
            start_type: c_int, index_type: c_int, base: c_int, value_type: c_int,
        ) -> c_int;
        fn cusparseCreateDnVec(vector: *mut Handle, size: i64, values: At, value_type: c_int) -> c_int;
        fn cusparseCreateDnMat(
            matrix: *mut Handle, rows: i64, columns: i64, leading: i64, values: At, value_type: c_int, order: c_int,
        ) -> c_int;
        fn cusparseDestroySpMat(matrix: Handle) -> c_int;
        fn cusparseDestroyDnVec(vector: Handle) -> c_int;
        fn cusparseDestroyDnMat(matrix: Handle) -> c_int;
        fn cusparseSpMV_bufferSize(
            handle: Handle, transpose: c_int, alpha: At, a: Handle, x: Handle, beta: At, y: Handle, compute: c_int,
            algorithm: c_int, bytes: *mut usize,
        ) -> c_int;
        fn cusparseSpMV(
            handle: Handle, transpose: c_int, alpha: At, a: Handle, x: Handle, beta: At, y: Handle, compute: c_int,
            algorithm: c_int, workspace: At,
        ) -> c_int;
        fn cusparseSpMM_bufferSize(
            handle: Handle, transpose_a: c_int, transpose_x: c_int, alpha: At, a: Handle, x: Handle, beta: At, y: Handle,
            compute: c_int, algorithm: c_int, bytes: *mut usize,
        ) -> c_int;
        fn cusparseSpMM(
            handle: Handle, transpose_a: c_int, transpose_x: c_int, alpha: At, a: Handle, x: Handle, beta: At, y: Handle,
            compute: c_int, algorithm: c_int, workspace: At,
        ) -> c_int;
    }
}

struct Cusparse {
    /// The handle holds the stream of the call in progress.
    started: Lazy<(Api, Mutex<Handle>)>,
    /// By a call's type and sizes.
    workspaces: Recent<(Element, [usize; 4]), usize>,
}

/// A description of an operand, with what frees it.
struct Described(Handle, unsafe extern "system" fn(Handle) -> c_int);

impl Drop for Described {
    fn drop(&mut self) {
        if self.0 != 0 {
            // SAFETY: the library made it, and reads it only during a call.
            unsafe { (self.1)(self.0) };
        }
    }
}

pub fn open(device: &Device) -> Opened {
    let start = |device: &Device| {
        let linux = ["libcusparse.so.12", "libcusparse.so.12", "libcusparse.so.11"];
        let windows = ["cusparse64_12.dll", "cusparse64_12.dll", "cusparse64_11.dll"];
        let search = Search::new("cuSPARSE", "zonda.cusparse.library", "cusparseCreate");
        let (api, mut handle) = (Api::load(&nvidia::find(device, search, linux, windows)?)?, 0);
        // SAFETY: the output is writable.
        unsafe { call!(api, cusparseCreate(&mut handle)) }?;
        Ok((api, Mutex::new(handle)))
    };
    Ok(Arc::new(Cusparse { started: Lazy::new(device, start), workspaces: Recent::default() }))
}

impl Cusparse {
    /// Enqueues the product on a stream. With none, it gives the size of the workspace instead.
    ///
    /// # Safety
    /// The device's context is current. With a stream, the call's memory is good until that has passed it.
    unsafe fn multiply(&self, it: &SparseProduct, stream: Option<*mut c_void>) -> Result<usize, String> {
        let ((api, handle), ty, scalars) =
            (self.started.get()?, data_type(it.element), [it.alpha, it.beta].map(Scalar::new));
        let ([alpha, beta], locked) = (scalars.each_ref().map(|scalar| scalar.address(it.element)), handle.lock());
        let ([m, n, k, entries], h, mut bytes) = ([it.m, it.n, it.k, it.entries].map(|size| size as i64), *locked, 0);
        // SAFETY: the outputs are writable, the scalars are read before each call returns, and the caller vouches for the rest.
        unsafe {
            let mut a = Described(0, api.cusparseDestroySpMat);
            let (starts, columns, values) = (it.row_starts, it.columns, it.values);
            call!(
                api,
                cusparseCreateCsr(&mut a.0, m, k, entries, starts, columns, values, INDEX_32, INDEX_32, FROM_ZERO, ty)
            )?;
            let dense = |matrix: Matrix, rows| {
                let mut made = Described(0, if n == 1 { api.cusparseDestroyDnVec } else { api.cusparseDestroyDnMat });
                match n {
                    1 => call!(api, cusparseCreateDnVec(&mut made.0, rows, matrix.address, ty)),
                    _ => call!(api, cusparseCreateDnMat(&mut made.0, rows, n, n, matrix.address, ty, BY_ROWS)),
                }
                .map(|()| made)
            };
            let (dense, way, room) = ([dense(it.x, k)?, dense(it.y, m)?], DEFAULT_ALGORITHM, it.workspace);
            let (a, x, y) = (a.0, dense[0].0, dense[1].0);
            stream.map_or(Ok(()), |stream| call!(api, cusparseSetStream(h, stream)))?;
            match (n, stream) {
                (1, None) => {
                    call!(api, cusparseSpMV_bufferSize(h, AS_STORED, alpha, a, x, beta, y, ty, way, &mut bytes))
                }
                (1, Some(_)) => call!(api, cusparseSpMV(h, AS_STORED, alpha, a, x, beta, y, ty, way, room)),
                (_, None) => {
                    call!(
                        api,
                        cusparseSpMM_bufferSize(h, AS_STORED, AS_STORED, alpha, a, x, beta, y, ty, way, &mut bytes)
                    )
                }
                (_, Some(_)) => call!(api, cusparseSpMM(h, AS_STORED, AS_STORED, alpha, a, x, beta, y, ty, way, room)),
            }?;
        }
        Ok(bytes)
    }
}

impl Library for Cusparse {
    /// It takes no more entries than a matrix has elements, which duplicates may be.
    fn supports(&self, call: &Call) -> bool {
        let Call::SparseProduct(SparseProduct { m, n, k, entries, alpha, x, y, .. }) = *call else { return false };
        let is_packed = |it: Matrix| it.row_stride == n as isize && (n == 1 || it.column_stride == 1);
        let is_aligned = (x.address | y.address).is_multiple_of(16);
        n > 0 && (1..=m * k).contains(&entries) && alpha != 0.0 && is_packed(x) && is_packed(y) && is_aligned
    }

    fn start(&self) -> Result<(), String> {
        self.started.get().map(drop)
    }

    fn workspace(&self, call: &Call) -> Result<usize, String> {
        let (Call::SparseProduct(it), ()) = (call, self.start()?) else { return Ok(0) };
        // SAFETY: the context is current during a callback.
        let ask = || with_queue(&self.started.device, |_| unsafe { self.multiply(it, None) });
        self.workspaces.get((it.element, [it.m, it.n, it.k, it.entries]), ask)
    }

    unsafe fn append(self: Arc<Self>, list: &mut CommandList, call: &Call, order: Order<'_>) -> ze::Result<()> {
        let Call::SparseProduct(it) = *call else { return Err(failure("cusparse", "it only multiplies")) };
        // SAFETY: as the caller says.
        unsafe { list.append_callback(true, order, move |queue| self.multiply(&it, Some(queue.stream)).map(drop)) }
    }
}
