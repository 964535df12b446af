//! What a kernel tells the host: its exception, and what it printed.

use jni::Env;
use jni::objects::JThrowable;
use zonda_jit::{Compiled, FaultReport, FaultSite, Printed, StackFrame};

use super::Prepared;
use super::classes::Known;
use super::host::Host;
use super::jvm::{self, Jvm, Ref};
use crate::boundary::Result;

/// The exception that the JVM would have thrown, with the kernel's frames on top of the caller's.
pub fn fault_exception<'local>(
    env: &mut Env<'local>,
    compiled: &Compiled,
    report: &FaultReport,
) -> Result<JThrowable<'local>> {
    let jvm = Jvm::new(env);
    let Some(site) = report.site.checked_sub(1).and_then(|index| compiled.fault_sites.get(index as usize)) else {
        let message = format!("{} reported a fault that it does not have: {report:?}", compiled.name);
        return Err(jvm.throw_new(c"dev/zonda/DeviceException", &message).into());
    };
    jvm.expect_locals(32);
    let exception = instantiate(jvm, site, site.message(report))?;
    let frame = |StackFrame { class, method, file, line }: &StackFrame| {
        [class.clone(), method.clone(), file.clone().unwrap_or_default(), line.map_or(-1, i64::from).to_string()]
    };
    let frames = jvm.strings(&site.stack.iter().flat_map(frame).collect::<Vec<_>>())?;
    let descriptor = c"(Ljava/lang/Throwable;[Ljava/lang/String;)Ljava/lang/Throwable;";
    let exception = Host::get(jvm)?.call(jvm, c"addFrames", descriptor, &[exception, frames])?;
    // SAFETY: the method returns a `Throwable`, as a new local reference.
    Ok(unsafe { JThrowable::from_raw(env, exception.0) })
}

/// The kernel kept none of the constructor's arguments but a constant message, so the plainest constructor is used.
fn instantiate(jvm: Jvm, site: &FaultSite, message: Option<String>) -> jvm::Result<Ref> {
    let class = match site.loaded.and_then(Known::by_id).map(|known| jvm.local(known.weak)) {
        Some(class) if !class.is_null() => class,
        _ => {
            let descriptor = c"(Ljava/lang/Class;Ljava/lang/String;)Ljava/lang/Class;";
            Host::get(jvm)?.call(jvm, c"find", descriptor, &[Ref::NULL, jvm.string(&site.class)?])?
        }
    };
    let exception = jvm.allocate(class)?;
    let text = message.as_ref().map_or(Ok(Ref::NULL), |message| jvm.string(message))?;
    let (plain, with_text) = (c"()V", c"(Ljava/lang/String;)V");
    let descriptors: &[_] = if message.is_some() { &[with_text] } else { &[plain, with_text] };
    let mut owner = class;
    loop {
        // `Throwable` has both, so the search ends there at the latest.
        if let Some(found) =
            descriptors.iter().find_map(|descriptor| jvm.optional(jvm.method(owner, c"<init>", descriptor)))
        {
            return jvm.construct(exception, owner, found, &[text.into()]);
        }
        owner = jvm.superclass(owner);
    }
}

impl Prepared<'_> {
    /// Prints what the kernel's calls of `printf` have logged, once its arrays have been written back.
    pub fn print_log(&self, env: &mut Env<'_>) -> Result<()> {
        let (jvm, Some((log, variant))) = (Jvm::new(env), &self.log) else { return Ok(()) };
        // Each print is its format, a letter for each argument's type, and the arguments that are texts.
        let mut prints = Vec::new();
        for print in &variant.program.captures.prints {
            let kind = |argument: &Printed| match argument {
                Printed::Number(primitive) => primitive.descriptor(),
                Printed::Text(_) => "T",
                Printed::Null => "N",
            };
            prints.extend([print.format.to_string(), print.arguments.iter().map(kind).collect()]);
            let text =
                |argument: &Printed| if let Printed::Text(text) = argument { Some(text.to_string()) } else { None };
            prints.extend(print.arguments.iter().filter_map(text));
        }
        let print = || {
            Host::get(jvm)?.call(
                jvm,
                c"print",
                c"([J[Ljava/lang/String;)Ljava/lang/Void;",
                &[*log, jvm.strings(&prints)?],
            )
        };
        Ok(jvm.in_frame(4, print).map(drop)?)
    }
}
