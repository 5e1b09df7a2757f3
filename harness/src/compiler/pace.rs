//! A time limit that suits the build: one with assertions and no optimisation is many times slower.

use std::time::Duration;

use hlslsmith_hlsl::case::Flags;

use super::{CompileOptions, Compiler, Error, Shader};
use crate::process::{self, Stage};

pub(super) const USUAL_LIMIT: Duration = Duration::from_secs(10);
/// A release build takes about this share of the usual limit for the probe.
const PROBES_IN_A_LIMIT: u32 = 100;

const PROBE: &str = "
[[vk::binding(0)]] RWStructuredBuffer<uint> In : register(u0);
[[vk::binding(1)]] RWStructuredBuffer<uint> Out : register(u1);
[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { Out[id.x] = In[id.x]; }
";

impl Compiler {
    /// The usual limit if the probe does not compile: that trouble is reported when it matters.
    pub(super) fn measure_time_limit(&self) -> Duration {
        let measure = || Ok(self.time_probe()?.as_millis().to_string());
        let milliseconds = self.installation.remember("probe-time", measure).ok();
        let probe =
            Duration::from_millis(milliseconds.and_then(|text| text.parse().ok()).unwrap_or(0));
        USUAL_LIMIT.max(probe * PROBES_IN_A_LIMIT)
    }

    fn time_probe(&self) -> Result<Duration, Error> {
        let spent = || {
            process::cpu_by_stage().remove(&Stage::Compile(self.name().into())).unwrap_or_default()
        };
        let before = spent();
        let shader = Shader { source: PROBE, flags: &Flags::default(), entry: "main" };
        match self
            .run(&shader, &CompileOptions { fresh_process: true, ..CompileOptions::default() })?
            .product
        {
            Ok(_) => Ok(spent() - before),
            Err(_) => {
                Err(Error::Unusable(format!("{} cannot compile a copy of one word", self.name())))
            }
        }
    }
}
