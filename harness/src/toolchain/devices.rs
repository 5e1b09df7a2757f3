//! The devices that there are names for, and where each is found.

use std::path::PathBuf;

use super::{Candidate, Error, Options, SETUP, Use};
use crate::{
    cache,
    config::{Config, DeviceConfig, Name},
    device::{Device, DeviceSpec},
    process,
};

/// The name, the part of `setup` that installs it, and its manifest there.
const BUILT_IN: [(&str, &str, &str); 3] = [
    ("lavapipe", "conda", "share/vulkan/icd.d/lvp_icd.x86_64.json"),
    ("lavapipe-22", "lavapipe-22", "icd.json"),
    ("swiftshader", "swiftshader", "icd.json"),
];

/// The built-in names, those of the file, and the system's devices.
pub(super) fn candidates(
    options: &Options,
    config: &Config,
) -> Result<Vec<Candidate<DeviceSpec>>, Error> {
    let built_in = BUILT_IN
        .into_iter()
        .filter(|(name, ..)| !config.devices.contains_key(&Name(name.to_string())));
    let configured = config.devices.iter().map(|(Name(name), entry)| configured(name, entry));
    let mut candidates: Vec<_> = built_in.map(packaged).chain(configured).collect();
    let is_known = |name: &String| candidates.iter().any(|candidate| candidate.name == *name);
    // Loading the system's drivers takes time, and is of no use if every name is known.
    if options.devices.is_empty() || !options.vulkan_devices().iter().all(is_known) {
        let has_others = candidates.iter().any(|candidate| candidate.spec.is_ok());
        let mut found = of_system(options, has_others)?;
        found.retain(|candidate| !is_known(&candidate.name));
        candidates.extend(found);
    }
    for spec in candidates.iter_mut().flat_map(|candidate| &mut candidate.spec) {
        spec.time_limit = spec.time_limit.or(config.time_limits.dispatch.map(|limit| limit.0));
    }
    Ok(candidates)
}

pub(super) fn notes(device: &Device) -> Vec<String> {
    let note = "hardware: it gets only valid modules that have ended on cpu";
    device.is_hardware().then(|| note.into()).into_iter().collect()
}

/// None leaves the choice to the system.
fn loader() -> Option<PathBuf> {
    Some(cache::installed("conda")?.join("lib/libvulkan.so.1"))
}

fn packaged((name, part, icd): (&str, &str, &str)) -> Candidate<DeviceSpec> {
    let spec = cache::installed(part).map(|folder| {
        // Debian's libraries were built for the system's folders, and do not look beside themselves.
        let libraries =
            (part == "lavapipe-22").then(|| ("LD_LIBRARY_PATH".into(), folder.join("lib").into()));
        let spec = DeviceSpec::software(name, folder.join(icd), loader());
        DeviceSpec { environment: libraries.into_iter().collect(), ..spec }
    });
    let place = if part == "conda" { "" } else { " on Debian" };
    let missing =
        || format!("not installed; {SETUP}{place}, or name a driver's manifest in hlslsmith.toml");
    Candidate { name: name.into(), usage: Use::IfPresent, spec: spec.ok_or_else(missing) }
}

fn configured(name: &str, entry: &DeviceConfig) -> Candidate<DeviceSpec> {
    let spec = match entry.icd.is_file() {
        true => Ok(DeviceSpec {
            hardware: entry.hardware,
            environment: entry.environment.iter().map(|(k, v)| (k.into(), v.into())).collect(),
            time_limit: entry.time_limit.map(|limit| limit.0),
            ..DeviceSpec::software(name, entry.icd.clone(), loader())
        }),
        false => Err(format!("there is no file {}; check its `icd`", entry.icd.display())),
    };
    let usage = if entry.default.unwrap_or(true) { Use::ByDefault } else { Use::WhenNamed };
    Candidate { name: name.into(), usage, spec }
}

/// A broken driver on the system must not keep anyone from the other devices. Its software devices
/// are of unknown age, and count only where there are no others.
fn of_system(options: &Options, has_others: bool) -> Result<Vec<Candidate<DeviceSpec>>, Error> {
    let candidate = |name: String, spec: Result<DeviceSpec, String>| {
        // A second device of one model would only find the same again.
        let is_twin = spec.as_ref().is_ok_and(|spec| spec.index > 0);
        Candidate { name, usage: if is_twin { Use::WhenNamed } else { Use::IfPresent }, spec }
    };
    let cause = match DeviceSpec::discover(&options.worker, loader().as_deref()) {
        Ok(Ok(mut specs)) => {
            let has_others = has_others || specs.iter().any(|spec| spec.hardware);
            specs.retain(|spec| spec.hardware || !has_others);
            return Ok(specs.into_iter().map(|it| candidate(it.name.clone(), Ok(it))).collect());
        }
        Ok(Err(_)) if has_others => return Ok(Vec::new()),
        Ok(Err(cause)) => {
            format!("{cause}; install the loader and a driver, or check VK_DRIVER_FILES")
        }
        Err(error @ process::Error::Interrupted) => return Err(error.into()),
        Err(error) => error.to_string(),
    };
    Ok(vec![candidate("gpu".into(), Err(cause))])
}
