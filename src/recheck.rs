//! Rechecks a whole folder, on the builds that are named or else on those that its findings name.

use std::collections::BTreeSet;

use anyhow::Result;
use hlslsmith_difftest::{DeviceId, Runner};
use hlslsmith_harness::process;
use hlslsmith_harness::toolchain::{self, Toolchain};
use hlslsmith_triage::recheck::{Rechecked, recheck};
use hlslsmith_triage::report::page;
use hlslsmith_triage::store::{Finding, Folder, Status};
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::stderr::warn;

/// Tells `show` what each finding was and is. Gives the new statuses of those that changed.
pub fn recheck_all(
    folder: &Folder,
    findings: &[Finding],
    options: toolchain::Options,
    pool: &ThreadPool,
    show: &(dyn Fn(Status, &Rechecked) + Sync),
) -> Result<Vec<Status>> {
    let named = !options.compilers.is_empty();
    let runner = open_runner(options, findings)?;
    process::catch_interrupts();
    let recheck_one = |finding: &Finding| -> Result<Option<Status>> {
        let builds: Vec<_> = (runner.iter().flat_map(|runner| &runner.toolchain.compilers))
            .filter(|build| build.kind().name() == finding.compiler.kind)
            .filter(|build| named || build.name() == finding.compiler.name)
            .collect();
        let rechecked = match &runner {
            Some(runner) => recheck(runner, folder, finding, &builds)?,
            None => Rechecked { finding: finding.clone(), attempts: Vec::new() },
        };
        show(finding.status, &rechecked);
        Ok(Some(rechecked.finding.status).filter(|&status| status != finding.status))
    };
    let changes: Vec<_> =
        pool.install(|| findings.par_iter().map(recheck_one).collect::<Result<_>>())?;
    page::write(folder)?;
    Ok(changes.into_iter().flatten().collect())
}

/// What the user named, or else what the findings need, as far as it is here. `None` if no compiler is.
fn open_runner(mut options: toolchain::Options, findings: &[Finding]) -> Result<Option<Runner>> {
    let bare = toolchain::Options { compilers: Vec::new(), devices: Vec::new(), ..options.clone() };
    if options.compilers.is_empty() {
        let of_variants = findings
            .iter()
            .flat_map(|finding| &finding.variants)
            .filter_map(|it| it.compiler.clone());
        let names = findings.iter().map(|finding| finding.compiler.name.clone()).chain(of_variants);
        options.compilers = present(names, |compilers| {
            Toolchain::open_compilers(&toolchain::Options { compilers, ..bare.clone() })
        })?;
    }
    if options.devices.is_empty() {
        let names = findings.iter().filter_map(|finding| finding.failure()?.driver);
        options.devices = present(names, |devices| {
            Toolchain::open_devices(&toolchain::Options { devices, ..bare.clone() })
        })?;
    }
    options.devices.push(DeviceId::Cpu.to_string());
    Ok((!options.compilers.is_empty()).then(|| Runner::open(&options)).transpose()?)
}

fn present<T>(
    names: impl Iterator<Item = String>,
    open: impl Fn(Vec<String>) -> Result<T, toolchain::Error>,
) -> Result<Vec<String>> {
    let mut present = Vec::new();
    for name in names.collect::<BTreeSet<_>>() {
        match open(vec![name.clone()]) {
            Ok(_) => present.push(name),
            Err(toolchain::Error::Missing(cause)) => {
                warn(format_args!("the findings that need {name} are left alone: {cause}"));
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(present)
}
