//! Makes a vertex, pixel, hull or domain shader of a compute shader, to be compiled and not run.
//!
//! The body of `main` stays. Some of its variables now start as inputs of the stage, and some end
//! as outputs.

mod interface;

use std::collections::BTreeSet;

use hlslsmith_hlsl::case::{Pipeline, ShaderStage};
use hlslsmith_hlsl::feature::{Construct, features};
use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed::DERIVATIVES;
use hlslsmith_hlsl::{check, parse};

use self::interface::Interface;
use crate::choices::Choices;
use crate::mask::Rules;
use crate::{Generated, Kind};

/// The percentage of programs that are wrapped.
const SHARE: u32 = 4;
/// Of wrapping one program, since a ban may rule out what was drawn.
const ATTEMPTS: usize = 4;

/// Stands for the program's own statements in the text of a wrapper.
const LOGIC: &str = "logic";

/// Each `$` is a derivative. The loop is a waterfall, which takes one value of `id.x` each time.
const PIXEL_STATEMENTS: [&str; 10] = [
    "shade += $(shade);",
    "shade.xy += $(shade.zw * (float)id.x);",
    "shade += WaveReadLaneFirst($(shade));",
    "shade += $(WaveActiveSum(shade));",
    "if (WaveActiveAnyTrue(shade.x > 1.0f)) shade += $(shade);",
    "shade += QuadReadAcrossX($(shade));",
    "shade.x += $(float2x2(shade))[1][0];",
    "while (true) { float4 slope = $(shade); if (WaveReadLaneFirst(id.x) == id.x) { shade += slope; break; } }",
    "if ($(shade.x) > 9.0f) discard;",
    "clip($(shade.y));",
];

/// Whether only a wrapped program has it.
pub fn is_of_a_stage(construct: Construct) -> bool {
    use Construct::*;
    matches!(construct, Stage(_) | StageInput | StageOutput | Derivative | Discard)
}

/// The program as it is, or now and then as a shader of another stage.
pub fn sometimes_wrapped(plain: Generated, choices: &mut Choices, rules: &Rules) -> Generated {
    choices.begin_section();
    let wanted = || rules.wanted.iter().filter_map(|pattern| pattern.construct);
    if !(choices.percent(SHARE) || wanted().any(is_of_a_stage)) {
        return plain;
    }
    let Some(known) = plain.features().map(BTreeSet::from_iter) else { return plain };
    let attempt = |_| {
        use ShaderStage::*;
        let stage = wanted().find_map(|construct| match construct {
            Construct::Stage(stage) => Some(stage),
            _ => matches!(construct, Construct::Derivative | Construct::Discard).then_some(Pixel),
        });
        let stage = stage.unwrap_or(choices.one_of([Vertex, Pixel, Pixel, Hull, Domain]));
        let wrapped = wrap(&plain, stage, choices)?;
        // The checker knows what a stage cannot have, such as `groupshared`.
        let checked = check(&wrapped.program, wrapped.flags.dialect()).ok()?;
        let mut all = features(&wrapped.program, &checked).into_iter().map(|(_, it)| it);
        let is_allowed = all.all(|it| known.contains(&it) || rules.allows(it));
        (is_allowed && checked.has_entry("main")).then_some(wrapped)
    };
    (0..ATTEMPTS).find_map(attempt).unwrap_or(plain)
}

fn wrap(plain: &Generated, stage: ShaderStage, choices: &mut Choices) -> Option<Generated> {
    let mut wrapped = plain.clone();
    let declarations = &mut wrapped.program.declarations;
    let is_main =
        |it: &Declaration| matches!(it, Declaration::Function(it) if it.name.name == "main");
    let Declaration::Function(main) = declarations.iter().rfind(|it| is_main(it))?.clone() else {
        return None;
    };
    declarations.retain(|it| !is_main(it));
    let mut logic = main.body?;
    let interface = Interface::draw(stage, &mut logic, main.parameters.len() > 1, choices)?;
    if stage == ShaderStage::Pixel {
        Shading { choices, has_shaded: false }.shade(&mut logic);
    }
    let mut wrapper = parse(&interface.wrapper(choices)).expect("the wrapper is HLSL");
    Splicer { logic, exit: None }.program(&mut wrapper);
    declarations.append(&mut wrapper.declarations);
    wrapped.program.renumber();
    wrapped.flags.profile = stage.profile(plain.flags.minor_version()?);
    Some(Generated { pipeline: Pipeline::compile_only("main"), kind: Kind::CompileOnly, ..wrapped })
}

fn statements(text: &str) -> Block {
    match parse(&format!("void f() {{ {text} }}")).map(|mut it| it.declarations.pop()) {
        Ok(Some(Declaration::Function(function))) => function.body.unwrap_or_default(),
        _ => unreachable!("`{text}` is HLSL"),
    }
}

/// Puts the logic in its place in the wrapper, where it returns as the wrapper does.
struct Splicer {
    logic: Block,
    exit: Option<Expr>,
}

impl VisitMut<'_> for Splicer {
    fn function(&mut self, function: &mut Function) {
        let Some(body) = &mut function.body else { return };
        let Some(place) = body.iter().position(|it| *it == Expr::name(LOGIC).into()) else {
            return;
        };
        if let Some(Stmt { kind: StmtKind::Return(value), .. }) = body.last() {
            self.exit.clone_from(value);
        }
        let mut logic = std::mem::take(&mut self.logic);
        logic.iter_mut().for_each(|stmt| self.stmt(stmt));
        body.splice(place..=place, logic);
    }

    fn declaration(&mut self, declaration: &mut Declaration) {
        // The methods of a local struct return what they always did.
        if let Declaration::Function(function) = declaration {
            self.function(function);
        }
    }

    fn stmt(&mut self, stmt: &mut Stmt) {
        match &mut stmt.kind {
            StmtKind::Return(value) => value.clone_from(&self.exit),
            _ => self.walk_stmt(stmt),
        }
    }
}

/// Adds derivatives, and wave operations around them, to the loops and branches of a pixel shader.
struct Shading<'a, 'b> {
    choices: &'a mut Choices<'b>,
    has_shaded: bool,
}

impl Shading<'_, '_> {
    fn shade(mut self, logic: &mut Block) {
        self.block(logic);
        if !self.has_shaded || self.choices.percent(50) {
            logic.extend(self.draw());
        }
    }

    fn draw(&mut self) -> Block {
        self.has_shaded = true;
        let text = self.choices.one_of(PIXEL_STATEMENTS);
        statements(&text.replace('$', self.choices.one_of(DERIVATIVES)))
    }
}

impl VisitMut<'_> for Shading<'_, '_> {
    fn declaration(&mut self, _: &mut Declaration) {}

    fn stmt(&mut self, stmt: &mut Stmt) {
        self.walk_stmt(stmt);
        let (block, chance) = match &mut stmt.kind {
            StmtKind::For { body, .. }
            | StmtKind::While { body, .. }
            | StmtKind::DoWhile { body, .. } => (body, 60),
            StmtKind::If { then, .. } => (then, 15),
            _ => return,
        };
        if self.choices.percent(chance) {
            let place = self.choices.below(block.len().clamp(1, 3) as u32) as usize;
            block.splice(place..place, self.draw());
        }
    }
}
