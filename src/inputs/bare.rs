//! The cases of a bare shader: one for each entry point, under each of its `RUN` lines.

use std::path::Path;

use hlslsmith_difftest::front_end;
use hlslsmith_harness::include::Pasted;
use hlslsmith_harness::preprocessor::expand_as_dxc;
use hlslsmith_hlsl::bare::{self, Candidate};
use hlslsmith_hlsl::case::{self, Case, Flags, Pipeline, ReadError, RunLine, ShaderStage};
use hlslsmith_hlsl::feature::{Construct, features};
use hlslsmith_oracle::hlsl::{Options, Reason, Stop, evaluate};

use super::{Input, Request, defines_of_dxc, invalid, paste};

/// Each takes a compile on every compiler.
const MAX_ENTRY_POINTS: usize = 256;

pub(super) fn inputs(path: &Path, text: &str, request: &Request) -> Result<Vec<Input>, ReadError> {
    let runs = case::run_lines(text)?;
    let runs: Vec<_> = if runs.is_empty() { vec![None] } else { runs.iter().map(Some).collect() };
    let is_asked_for = |run: &&Option<&RunLine>| {
        run.is_some_and(|run| {
            let stage = run.profile.as_deref().and_then(|it| ShaderStage::of_profile(it).ok());
            request.entry.as_deref().is_none_or(|it| it == run.entry.as_deref().unwrap_or("main"))
                && request.stage().is_none_or(|it| Some(it) == stage)
        })
    };
    let mut chosen: Vec<_> = runs.iter().filter(is_asked_for).map(|run| run.cloned()).collect();
    if chosen.is_empty() {
        // The line is for another entry point, so only its other flags apply.
        chosen.push(runs[0].map(|run| RunLine { profile: None, entry: None, ..run.clone() }));
    }
    let mut inputs: Vec<Input> = Vec::new();
    for run in chosen {
        for input in (Shader { path, text, request, run }).inputs()? {
            if inputs.iter().all(|earlier| earlier.case != input.case) {
                inputs.push(input);
            }
        }
    }
    Ok(inputs)
}

struct Shader<'a> {
    path: &'a Path,
    text: &'a str,
    request: &'a Request,
    run: Option<RunLine>,
}

impl Shader<'_> {
    fn inputs(&self) -> Result<Vec<Input>, ReadError> {
        let profile =
            self.request.profile.as_ref().or(self.run.as_ref().and_then(|it| it.profile.as_ref()));
        let stage = profile.map(|it| ShaderStage::of_profile(it).map_err(invalid)).transpose()?;
        let flags = self.flags(bare::plain_flags(self.text, stage.unwrap_or(ShaderStage::Compute)));
        let pasted = self.pasted(&flags)?;
        let expanded = expand_as_dxc(&pasted.text, &defines_of_dxc(&flags));
        let candidates = bare::candidates(expanded.as_ref().unwrap_or(&pasted.text));
        let mut notes = Vec::new();
        if let Some(RunLine { left_out, .. }) =
            self.run.as_ref().filter(|it| !it.left_out.is_empty())
        {
            let words = left_out.join(" ");
            notes.push(format!(
                "left out of the RUN line, as not among the flags that a file may give: {words}"
            ));
        }
        let entries = self.entries(&candidates, stage, &mut notes).map_err(|why| {
            // An error in the text is the likelier cause, if there is one.
            let case = Case::new(&pasted.text, flags.clone(), Pipeline::compile_only(""));
            let parsed = hlslsmith_harness::preprocessor::parse(&case.source, &flags.defines());
            match expanded.err().or(parsed.err()).filter(|it| it.is_invalid()) {
                Some(refusal) => invalid(super::describe(&refusal, &case, &pasted.lines)),
                None => invalid(why),
            }
        })?;
        let input = |(entry, stage): (&str, _)| self.input(entry, stage, &pasted, notes.clone());
        entries.into_iter().map(input).collect()
    }

    /// `usual` with what the `RUN` line and the command line ask for.
    fn flags(&self, mut usual: Flags) -> Flags {
        if let Some(RunLine { profile, arguments, .. }) = self.run.clone() {
            usual = Flags { profile: profile.unwrap_or(usual.profile), arguments };
        }
        self.request.apply(&mut usual);
        usual
    }

    fn pasted(&self, flags: &Flags) -> Result<Pasted, ReadError> {
        paste(self.path, self.text, 1, flags, self.request, false).map_err(|mut error| {
            let mut left_out = self.run.iter().flat_map(|run| &run.left_out);
            if let Some(flag) = left_out.find(|it| it.starts_with("-I") || it.starts_with("/I"))
                && error.message.ends_with("-I")
            {
                error.message += &format!(" on the command line (the RUN line's `{flag}` was left out, since a file may not give it)");
            }
            error
        })
    }

    /// `stage` is the one that is asked for.
    fn entries<'c>(
        &'c self,
        candidates: &'c [Candidate],
        stage: Option<ShaderStage>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<(&'c str, ShaderStage)>, String> {
        let entries = || candidates.iter().filter(|it| it.is_entry);
        let listed = || match entries().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => none,
            names => format!(" (it has {names})"),
        };
        let unknown = |name: &str| {
            format!(
                "nothing shows what kind of shader `{name}` is: give a profile, such as -T vs_6_0, or for a compute shader add [numthreads]"
            )
        };
        if stage == Some(ShaderStage::Library) {
            return Ok(vec![("", ShaderStage::Library)]);
        }
        let of_run = self.run.as_ref().filter(|it| it.profile.is_some() || it.entry.is_some());
        let of_run = of_run.map(|it| it.entry.as_deref().unwrap_or("main"));
        let fits = |it: &&Candidate| stage.is_none() || it.stage.is_none() || it.stage == stage;
        let only_main = (entries().all(|it| !fits(&it)) && entries().any(|it| it.name == "main"))
            .then_some("main");
        if let Some(name) = self.request.entry.as_deref().or(of_run).or(only_main) {
            let namesakes = || candidates.iter().filter(|it| it.name == name);
            let own = namesakes().find(|it| it.is_entry).or(namesakes().next());
            let own = own.ok_or_else(|| {
                format!("there is no function `{name}`: name the entry point with -E{}", listed())
            })?;
            // Semantics can mislead, but the attributes of the other stages cannot.
            let is_certain = |it: &ShaderStage| {
                use ShaderStage::*;
                matches!(it, Compute | Hull | Domain | Geometry | Mesh)
            };
            if let Some((asked, own)) = self.request.stage().zip(own.stage.filter(is_certain))
                && asked != own
            {
                return Err(format!(
                    "`{name}` is a {own} shader, and -T asks for a {asked} shader: give -T {}",
                    own.profile(6)
                ));
            }
            return match stage.or(own.stage).ok_or_else(|| unknown(name))? {
                ShaderStage::Library => Ok(vec![("", ShaderStage::Library)]),
                stage => Ok(vec![(name, stage)]),
            };
        }
        let mut found = Vec::new();
        for Candidate { name, stage: own, .. } in entries().filter(fits) {
            let entry = match own.or(stage) {
                Some(ShaderStage::Library) => ("", ShaderStage::Library),
                Some(stage) => (name.as_str(), stage),
                None if name == "main" || entries().all(|it| it.stage.is_none()) => {
                    return Err(unknown(name));
                }
                None => {
                    notes.push(format!("not checked, since {}", unknown(name)));
                    continue;
                }
            };
            if !found.contains(&entry) {
                found.push(entry);
            }
        }
        match (found.len(), stage) {
            (0, Some(stage)) => Err(format!("no function is a {stage} shader: name one with -E, or leave out -T{}", listed())),
            (0, None) => Err("no function has [numthreads], semantics or a stage's attributes: name the entry point with -E and its profile with -T".into()),
            (..=MAX_ENTRY_POINTS, _) => Ok(found),
            _ => Err(format!("there are more entry points than the limit of {MAX_ENTRY_POINTS}: name one with -E")),
        }
    }

    fn input(
        &self,
        entry: &str,
        stage: ShaderStage,
        pasted: &Pasted,
        mut notes: Vec<String>,
    ) -> Result<Input, ReadError> {
        let plain = self.flags(bare::plain_flags(&pasted.text, stage));
        // Which files are included may depend on the stage.
        let Pasted { text, lines } = self.pasted(&plain)?;
        let mut case = Case::new(text, plain, Pipeline::compile_only(entry));
        if stage == ShaderStage::Compute {
            let comparable = Case { flags: self.flags(bare::flags(&case.source)), ..case.clone() };
            match self.runnable(comparable) {
                Ok(runnable) => case = runnable.unwrap_or(case),
                Err(why) => notes.push(why),
            }
        }
        Ok(Input { case, lines, notes })
    }

    /// The case with a pipeline, if our front end takes it.
    fn runnable(&self, mut case: Case) -> Result<Option<Case>, String> {
        let Ok((program, checked)) = front_end(&case) else { return Ok(None) };
        if checked.entry_point(&case.pipeline.entry).is_none() {
            return Ok(None);
        }
        let pipeline = bare::pipeline_of(&checked, &case.pipeline.entry, self.request.seed);
        case.pipeline = pipeline.map_err(|refusal| refusal.message)?;
        let is_wave = |construct| matches!(construct, Construct::Intrinsic(it) if it.is_wave());
        let has_waves = features(&program, &checked).iter().any(|(_, it)| is_wave(it.construct));
        if self.run.is_none()
            && has_waves
            && let Err(Stop::Undefined(faults)) =
                evaluate(&checked, &case.pipeline, &Options::default()).outcome
            && faults[0].reason == Reason::DivergentWave
        {
            // Nothing else says which lanes take part.
            case.flags.arguments.push(Flags::MAXIMAL_RECONVERGENCE.into());
        }
        Ok(Some(case))
    }
}
