//! A closed command list.

use std::sync::atomic::AtomicBool;

use zonda_engine::{Recording, Result, Stream};

use super::{Command, Step};
use crate::engines::Device;
use crate::small;

pub struct Recorded {
    pub steps: Vec<Step>,
}

impl Recorded {
    /// Where the engine can capture, each run of commands that need nothing of the host becomes one replay.
    pub fn new(mut steps: Vec<Step>, in_order: bool, device: &Device) -> Recorded {
        if small::is_on() && !in_order {
            Step::disorder(&mut steps);
        }
        steps.retain(|step| !(matches!(step.command, Command::Barrier) && is_unattached(step)));
        let mut recorded = Recorded { steps: Vec::new() };
        let mut run = Vec::new();
        for step in steps {
            if is_capturable(&step) {
                run.push(step);
            } else {
                recorded.push_run(std::mem::take(&mut run), device);
                recorded.steps.push(step);
            }
        }
        recorded.push_run(run, device);
        recorded
    }

    /// A replay only saves time, so steps that cannot be captured are kept as they are.
    fn push_run(&mut self, run: Vec<Step>, device: &Device) {
        let captured = if run.len() > 1 { capture(&run, device) } else { Ok(None) };
        match captured.inspect_err(|error| tracing::debug!("a command list could not be captured: {error}")) {
            Ok(Some(recording)) => self.steps.push(Step::alone(Command::Replay { recording, _steps: run })),
            _ => self.steps.extend(run),
        }
    }
}

fn capture(run: &[Step], device: &Device) -> Result<Option<Box<dyn Recording>>> {
    let never = AtomicBool::new(false);
    let mut work = |stream: &mut dyn Stream| run.iter().try_for_each(|step| step.command.run(device, stream, &never));
    device.engine.stream()?.capture(&mut work)
}

fn is_unattached(step: &Step) -> bool {
    step.waits.is_empty() && step.signal.is_none()
}

fn is_capturable(step: &Step) -> bool {
    is_unattached(step)
        && match &step.command {
            Command::Launch(_) | Command::Fill { .. } => true,
            Command::Copy { pinned, .. } => *pinned,
            Command::Callback(callback) => callback.0.capturable != 0,
            _ => false,
        }
}
