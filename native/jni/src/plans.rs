//! The exports that run one step, or a plan of them.

use std::time::Instant;

use jni::objects::{JLongArray, JObject, JObjectArray};
use jni::sys::{jint, jlong};
use zonda_capture::steps::{self, resolve, with_steps};
use zonda_capture::{Handles, Marks, stages};
use zonda_runtime::Plan;
use zonda_runtime::interrupt::on_behalf_of;

use crate::arrays::{new_array, receive, send};
use crate::boundary::exports;
use crate::devices;

static PLANS: Handles<Plan> = Handles::new("plan");

exports! {
    "dev.zonda.internal.Native";

    fn run_step<'local>(env, caller: jlong, device: jint, words: JLongArray<'local>, objects: JObjectArray<'local>) -> () {
        let (device, step) = (devices::device(device)?, [receive(env, &words)?]);
        let resolved = resolve(env, device, &step, (&objects, Marks::NONE), || ())?;
        with_steps(env, &resolved, |steps, _| Ok(on_behalf_of(caller as u64, || device.run(&steps[0]))?)).map(drop)
    }

    fn new_plan<'local>(_, device: jint) -> jlong {
        Ok(PLANS.insert(steps::new_plan(devices::device(device)?)))
    }

    fn build_plan<'local>(
        env, plan: jlong, words: JLongArray<'local>, objects: JObjectArray<'local>, marks: JObject<'local>
    ) -> JLongArray<'local> {
        let (plan, steps) = (PLANS.get(plan)?, receive::<Vec<_>>(env, &words)?);
        let (mut times, objects) = (vec![Instant::now()], (&objects, Marks::new(env, &marks)?));
        let resolved = resolve(env, plan.device(), &steps, objects, || times.push(Instant::now()))?;
        let built = with_steps(env, &resolved, |steps, _| Ok(plan.build(steps)?))?;
        let found = times.windows(2).map(|pair| (pair[1] - pair[0]).as_nanos() as u64);
        new_array(env, &Vec::from_iter(found.zip(built).map(|(found, built)| (found + built) as jlong)))
    }

    fn run_plan<'local>(
        env, caller: jlong, plan: jlong, words: JLongArray<'local>, objects: JObjectArray<'local>,
        marks: JObject<'local>, profiled: bool
    ) -> JLongArray<'local> {
        let (plan, steps) = (PLANS.get(plan)?, receive::<Vec<_>>(env, &words)?);
        let objects = (&objects, Marks::new(env, &marks)?);
        let spans = on_behalf_of(caller as u64, || stages::run_plan(env, &plan, &steps, objects, profiled))?;
        if profiled { send(env, &spans) } else { Ok(JLongArray::default()) }
    }

    fn require_plan<'local>(_, plan: jlong) -> () {
        PLANS.get(plan).map(drop)
    }

    fn close_plan<'local>(_, plan: jlong) -> () {
        PLANS.close(plan);
        Ok(())
    }
}
