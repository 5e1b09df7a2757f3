//! `features`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use hlslsmith_hlsl::feature::{Construct, Context, ShapeClass};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_triage::report::feature_map;
use hlslsmith_triage::store::Folder;
use serde_json::json;

use super::output::{Exit, Output, print_line};
use crate::stderr::warn;
use crate::stream::focus::names;

/// List the constructs that --focus and --without take, and how often a folder's hunts ran each
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith features findings")]
pub struct Args {
    /// A findings folder
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let hunts = args.folder.map(|folder| Folder::open(&folder)?.hunts()).transpose()?;
    for damage in hunts.iter().flat_map(|hunts| &hunts.damaged) {
        warn(format_args!("skipped a hunt: {damage}"));
    }
    let maps = feature_map::by_compiler(hunts.as_ref().map_or(&[], |hunts| &hunts.sound));
    for (position, construct) in Construct::all().iter().enumerate() {
        let name = construct.to_string();
        let (mut compilers, mut line, mut blocks) =
            (BTreeMap::new(), format!("{name:44}"), String::new());
        for map in &maps {
            let used = &map.constructs[position];
            let programs = used.programs;
            let blocked: Vec<_> = used.blocked.iter().map(ToString::to_string).collect();
            line +=
                &format!("  {} {:>5}/{:<5}", map.compiler, programs.executed, programs.compiled);
            if !blocked.is_empty() {
                blocks += &format!("\n    kept from {}: {}", map.compiler, blocked.join(", "));
            }
            let record = json!({ "compiled": programs.compiled, "executed": programs.executed, "blocked": blocked });
            compilers.insert(map.compiler, record);
        }
        let record = json!({ "feature": name, "compilers": compilers });
        output.print(&record, format_args!("{}{blocks}", line.trim_end()));
    }
    if !output.json {
        let counts = if maps.is_empty() {
            ""
        } else {
            "The counts are programs run and compared / compiled.\n"
        };
        print_line(format_args!(
            "\n{counts}A pattern is a construct, or `CONSTRUCT ELEMENT SHAPE CONTEXT` with `*` for any.\n\
             elements: {}\nshapes: {}\ncontexts: {}",
            names::<Scalar>().join(" "),
            names::<ShapeClass>().join(" "),
            names::<Context>().join(" "),
        ));
    }
    Ok(Exit::Fine)
}
