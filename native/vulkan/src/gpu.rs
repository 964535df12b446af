//! An open GPU, with its one queue. All streams share that, so work runs in the order in which it was submitted.

use std::ffi::CStr;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use ash::prelude::VkResult;
use ash::vk;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use zonda_engine::{Error, Result};

use crate::abilities::Abilities;
use crate::memory::Memory;
use crate::shader::Target;

/// A thread that sleeps on the driver is slow to wake, so a wait starts by asking again and again.
const POLLING: Duration = Duration::from_millis(2);

/// Lives as long as the process.
pub struct Gpu {
    pub abilities: &'static Abilities,
    pub device: ash::Device,
    /// Every pipeline has push constants and nothing else.
    pub layout: vk::PipelineLayout,
    pub memory: Memory,
    /// What the probe has found.
    pub target: OnceCell<Target>,
    /// The same, for kernels that multiply matrices.
    pub matrix_target: OnceCell<Target>,
    /// The latest time that was read from its clock, in ticks.
    pub ticks: Mutex<Option<u64>>,
    /// With the number of the latest submission.
    queue: Mutex<(vk::Queue, u64)>,
    /// Counts the submissions that are done.
    timeline: vk::Semaphore,
    lost: OnceLock<String>,
}

/// Calls the driver for a GPU, and gives a `Result`. It must stand in an `unsafe` block.
macro_rules! call {
    ($gpu:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $gpu.device.$name($($argument),*).map_err(|status| $gpu.error(stringify!($name), status))
    };
}

pub(crate) use call;

fn error(call: &str, status: vk::Result) -> Error {
    let text = format!("Vulkan's {call} gave {status:?}");
    match status {
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => Error::OutOfDeviceMemory,
        vk::Result::ERROR_OUT_OF_HOST_MEMORY => Error::OutOfHostMemory,
        vk::Result::ERROR_DEVICE_LOST => Error::Lost(text),
        _ => Error::Failed(text),
    }
}

impl Gpu {
    pub fn open(abilities: &'static Abilities) -> Result<&'static Gpu> {
        let gpu = zonda_vendor::signals::preserved(|| Gpu::create(abilities));
        Ok(Box::leak(Box::new(gpu.map_err(|status| error("create_device", status))?)))
    }

    fn create(abilities: &'static Abilities) -> VkResult<Gpu> {
        let (mut features, extensions) = abilities.wanted();
        let names = Vec::from_iter(extensions.iter().map(|name| name.as_ptr()));
        let mut features = features.chain(|name: &CStr| extensions.contains(&name));
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(abilities.queue_family).queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
        let pushed = vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE);
        let pushed = [pushed.size(abilities.target.push_constant_bytes)];
        let mut counting = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        // SAFETY: the GPU offers all that is asked for, and the descriptions outlive the calls.
        unsafe {
            let device = abilities.instance.create_device(abilities.physical, &info.push_next(&mut features), None)?;
            let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&pushed);
            Ok(Gpu {
                abilities,
                layout: device.create_pipeline_layout(&layout, None)?,
                memory: Memory::default(),
                target: OnceCell::new(),
                matrix_target: OnceCell::new(),
                ticks: Mutex::new(None),
                queue: Mutex::new((device.get_device_queue(abilities.queue_family, 0), 0)),
                timeline: device
                    .create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut counting), None)?,
                lost: OnceLock::new(),
                device,
            })
        }
    }

    pub fn status(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |why| Err(Error::Lost(why.clone())))
    }

    #[cold]
    pub fn error(&self, call: &str, status: vk::Result) -> Error {
        let error = error(call, status);
        if let Error::Lost(why) = &error {
            self.lost.get_or_init(|| why.clone());
        }
        error
    }

    /// Gives the submission's number.
    ///
    /// # Safety
    /// The commands are complete. They, and all that they use, last until that number is done.
    pub unsafe fn submit(&self, commands: vk::CommandBuffer) -> Result<u64> {
        self.status()?;
        let mut queue = self.queue.lock();
        let (commands, timeline, number) = ([commands], [self.timeline], [queue.1 + 1]);
        let mut counting = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&number);
        let info = vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&timeline);
        // SAFETY: the queue is locked, and the caller vouches for the commands.
        unsafe { call!(self, queue_submit(queue.0, &[info.push_next(&mut counting)], vk::Fence::null())) }?;
        queue.1 += 1;
        Ok(queue.1)
    }

    /// The number of the latest submission that is done.
    pub fn done(&self) -> Result<u64> {
        // SAFETY: the semaphore is never destroyed.
        unsafe { call!(self, get_semaphore_counter_value(self.timeline)) }
    }

    pub fn wait(&self, submission: u64) -> Result<()> {
        let began = Instant::now();
        while !self.abilities.properties.software && began.elapsed() < POLLING {
            if self.done()? >= submission {
                return Ok(());
            }
            std::hint::spin_loop();
        }
        let (timeline, number) = ([self.timeline], [submission]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&timeline).values(&number);
        // SAFETY: as above.
        unsafe { call!(self, wait_semaphores(&info, u64::MAX)) }
    }
}
