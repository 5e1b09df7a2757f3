//! Where to find a device.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    process::{Activity, Error, Limits},
    vulkan::DeviceList,
    worker::{Pool, Reply, Warmth},
};

#[derive(Clone, Debug, Default)]
pub struct DeviceSpec {
    pub name: String,
    /// A driver's manifest. None leaves the loader to find the system's drivers.
    pub icd: Option<PathBuf>,
    /// None means the system's Vulkan loader.
    pub loader: Option<PathBuf>,
    /// The device's name in Vulkan. None takes the first.
    pub model: Option<String>,
    /// Which of the devices of that model, counting from 0.
    pub index: usize,
    /// Protects the device as hardware even if it calls itself a CPU.
    pub hardware: bool,
    /// Variables for its workers, such as `LD_LIBRARY_PATH`.
    pub environment: Vec<(OsString, OsString)>,
    /// The user's choice of [`RunOptions::time_limit`](super::RunOptions::time_limit).
    pub time_limit: Option<Duration>,
}

impl DeviceSpec {
    pub fn software(name: impl Into<String>, icd: PathBuf, loader: Option<PathBuf>) -> Self {
        Self { name: name.into(), icd: Some(icd), loader, ..Self::default() }
    }

    /// The devices of the system's drivers, named like `nvidia-h200` and then `nvidia-h200-2`.
    /// `spare_loader` is used if the system's Vulkan loader is of no use. Nothing is sent to a GPU.
    pub fn discover(
        worker: &Path,
        spare_loader: Option<&Path>,
    ) -> Result<Result<Vec<Self>, String>, Error> {
        let device_list = Pool::<DeviceList>::new(worker, (), Activity::Setup);
        let ask = |loader: Option<PathBuf>| match device_list.call(
            &loader,
            Limits::default(),
            Warmth::Fresh,
        )? {
            Reply::Answered { response, .. } => Ok(response.map(|mut models| {
                models.sort();
                let each =
                    models.chunk_by(PartialEq::eq).flat_map(|alike| alike.iter().enumerate());
                each.map(|(index, (model, gpu))| {
                    Self::of_system(model.clone(), index, *gpu, loader.clone())
                })
                .collect()
            })),
            Reply::Died(finished) => {
                let what = "the system's Vulkan drivers".into();
                Err(Error::Start { what, cause: finished.to_string() })
            }
        };
        match (ask(None)?, spare_loader) {
            (Err(_), Some(spare)) => ask(Some(spare.into())),
            (answer, _) => Ok(answer),
        }
    }

    fn of_system(model: String, index: usize, hardware: bool, loader: Option<PathBuf>) -> Self {
        // A software device ends its name with its build: `llvmpipe (LLVM 15.0.6, 256 bits)`.
        let brief =
            model.split_once(" (").filter(|_| !hardware).map_or(&*model, |(brief, _)| brief);
        let words = brief.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty());
        let name = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
        let name = if index == 0 { name } else { format!("{name}-{}", index + 1) };
        Self { name, loader, model: Some(model), index, hardware, ..Self::default() }
    }

    /// A GPU's driver may map the card's memory in ways that count as heap.
    pub(super) fn limits(&self, cpu: Duration) -> Limits {
        let limits = Limits::with_cpu(cpu);
        if self.hardware { Limits { memory: 64 << 30, ..limits } } else { limits }
    }

    pub(super) fn worker_environment(&self) -> Vec<(OsString, OsString)> {
        let settings = [
            // No module comes twice, and a night of them would fill the disk.
            ("MESA_SHADER_CACHE_DISABLE", "true"),
            ("__GL_SHADER_DISK_CACHE", "0"),
            // The campaign already has a job for each core.
            ("LP_NUM_THREADS", "0"),
            // Overlays and capture tools are not what is being tested.
            ("VK_LOADER_LAYERS_DISABLE", "~implicit~"),
        ];
        let mut environment = settings.map(|(name, value)| (name.into(), value.into())).to_vec();
        if let Some(icd) = &self.icd {
            // Older loaders know only the second name.
            environment
                .extend(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|n| (n.into(), icd.into())));
        }
        environment.extend(self.environment.iter().cloned());
        environment
    }
}
