//! A whole program: its globals, the parts of `main` in order, and the frame around them.

use hlslsmith_hlsl::case::{Flags, ShaderStage};
use hlslsmith_hlsl::feature::Construct;
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::{
    self, Annotation, Attribute, BinaryOp, Block, Declaration, Expr, Function, Modifier, Program,
    Variable,
};

use crate::frame::{GROUP_INDEX, INPUT_BASE, OUTPUT_BASE, THREAD_ID, THREAD_ID_TYPE, thread_id};
use crate::generator::{FUEL, Generator, require};
use crate::goal::{ANY, Goal, SMALL};
use crate::inputs::Domain;
use crate::pipeline::{SCALAR_LAYOUT, SHARED_LAYOUT};
use crate::profile::Switch;
use crate::variables::{Binding, Residence};
use crate::{Generated, Kind, pipeline, stage};

/// Statements that are tried, for each wanted pattern, until one has it.
const SEARCH_LENGTH: u32 = 150;

impl Generator<'_> {
    pub fn program(mut self) -> Generated {
        self.ledger.main_may_return = !self.cooperates();
        self.globals();
        let mut body = self.first_variables();
        body.extend(self.wanted_statements());
        body.extend(self.logic());
        let fault =
            self.needs(Switch::IllFormed).and_then(|()| self.retry(4, Self::faulty_statement));
        let kind = match fault {
            Some(_) => Kind::IllFormed,
            None if self.is_on(Switch::Inexact) => Kind::CompileOnly,
            None => Kind::Comparable,
        };
        body.extend(fault);
        body.extend(self.results());
        let plain = self.finish(body, kind);
        stage::sometimes_wrapped(plain, &mut self.choices, &self.rules)
    }

    pub fn bare_frame(mut self) -> Generated {
        let mut body =
            Block::from_iter((0..4).filter_map(|_| self.word_variable()).map(Into::into));
        body.extend(self.results());
        self.finish(body, Kind::Comparable)
    }

    fn globals(&mut self) {
        self.choices.begin_section();
        if self.is_on(Switch::Statics) {
            for _ in 0..self.choices.between(1, 2) {
                self.retry(4, Self::static_global);
            }
        }
        if self.sometimes(Switch::Copies, 60) {
            self.retry(4, Self::zeroed_statics);
        }
        if self.is_on(Switch::ConstantBuffers) {
            self.retry(4, Self::constant_buffer);
        }
        self.ledger.globals = self.variables.len();
        if self.is_on(Switch::StructuredBuffers) {
            for _ in 0..self.choices.between(1, 3) {
                self.retry(4, Self::structured_buffer);
            }
        }
    }

    /// A `uint` from the inputs. It is part of the frame, and something for any value to flow into.
    fn word_variable(&mut self) -> Option<Variable> {
        let (name, value) = (self.fresh_name("x"), self.input(Domain::Any)?);
        self.bind(Binding::new(&name, Scalar::Uint.into(), ANY, self.local_residence()))?;
        Some(Variable::new(Scalar::Uint, name, Some(value)))
    }

    fn loaded_variable(&mut self, shape: Shape) -> Option<Variable> {
        let ty = self.some_numeric_of(shape);
        let goal = Goal::new(ty, self.some_bits(&ty.into(), SMALL));
        let value = self.load(goal)?;
        self.declare(ty.into(), goal.bits, &[], Some(value))
    }

    /// One variable of each shape in the palette, from the inputs, and then a few of any type.
    fn first_variables(&mut self) -> Block {
        self.choices.begin_section();
        let mut block = Block::from_iter(self.word_variable().map(Into::into));
        for position in 0..self.palette.shapes.len() {
            let shape = self.palette.shapes[position];
            // Where bans rule out one shape of matrix, the program is built round another.
            let spares =
                [(2, 2), (3, 3), (2, 3)].map(|(rows, columns)| Shape::Matrix { rows, columns });
            let mut shapes =
                [shape].into_iter().chain(spares.into_iter().filter(|_| shape.is_matrix()));
            block.extend(shapes.find_map(|shape| {
                self.palette.shapes[position] = shape;
                self.retry(4, |g| g.loaded_variable(shape)).map(Into::into)
            }));
        }
        self.choices.begin_section();
        for variable in 0..self.ledger.globals {
            if self.variables[variable].is_writable && !self.sometimes(Switch::Copies, 60) {
                block.extend(self.change(variable).map(Into::into));
            }
        }
        block.extend(self.retry(3, Self::local).into_iter().flatten());
        self.ledger.lines += block.len() as u32;
        block
    }

    fn wanted_statements(&mut self) -> Block {
        let mut block = Block::new();
        for position in 0..self.rules.wanted.len() {
            let is_met = |g: &Self| g.met.get() >> position & 1 == 1;
            let is_of_a_stage =
                self.rules.wanted[position].construct.is_some_and(stage::is_of_a_stage);
            if !is_met(self) && !is_of_a_stage {
                self.frame.length = self.frame.length.max(self.ledger.lines + 10);
                let search = |g: &mut Self| {
                    g.fuel = FUEL;
                    let statement = g.statement()?;
                    require(is_met(g)).map(|()| statement)
                };
                block.extend(self.retry(SEARCH_LENGTH, search).into_iter().flatten());
            }
        }
        block
    }

    /// Statements until the program is long enough. One of the first is a loop.
    fn logic(&mut self) -> Block {
        let mut block = Block::new();
        let loop_position = self.choices.below(3);
        for position in 0..self.frame.length {
            self.choices.begin_section();
            let has_paths = self.is_on(Switch::Paths) || self.is_on(Switch::DivergentWaves);
            if position == loop_position && has_paths && self.choices.percent(70) {
                block.extend(self.retry(3, Self::path).into_iter().flatten());
            } else if position == loop_position && self.is_on(Switch::Loops) {
                self.frame.length = self.frame.length.max(self.ledger.lines + 8);
                block.extend(self.retry(6, Self::some_loop).into_iter().flatten());
            } else if self.ledger.lines < self.frame.length {
                block.extend(self.statement().into_iter().flatten());
            } else if position > loop_position {
                break;
            }
        }
        block
    }

    /// Observes every variable that has changed, and every one that nothing has read.
    fn results(&mut self) -> Block {
        self.choices.begin_section();
        let mut block = Block::new();
        for variable in 0..self.variables.len() {
            let has_changed = self.ledger.written >> variable & 1 == 1;
            let is_compared =
                has_changed && matches!(self.variables[variable].residence, Residence::Buffer(_));
            if (has_changed || self.is_unread(variable)) && !is_compared {
                block.extend(self.attempt(|g| g.observe(variable)).into_iter().flatten());
            }
        }
        block
    }

    fn finish(&mut self, body: Block, kind: Kind) -> Generated {
        self.choices.begin_section();
        let mut flags = self.flags();
        let main = self.entry_point(body);
        let mut declarations = pipeline::frame_declarations();
        if self.frame.shares_base {
            let base = Variable::new(Scalar::Uint, INPUT_BASE, Some(Expr::uint(0)));
            declarations.push(Declaration::Variable(Variable {
                modifiers: vec![Modifier::Static],
                ..base
            }));
        }
        declarations.append(&mut self.declarations);
        if self.choices.percent(25) && self.may_declare(Construct::EntryPrototype) {
            declarations.push(Declaration::Function(Function {
                attributes: Vec::new(),
                body: None,
                ..main.clone()
            }));
        }
        declarations.push(Declaration::Function(main));
        declarations.append(&mut self.late_declarations);
        let mut program = Program { declarations };
        program.renumber();

        let (pipeline, inputs) = self.pipeline(&program, &mut flags);
        Generated { program, flags, pipeline, kind, inputs }
    }

    fn entry_point(&self, logic: Block) -> Function {
        let base = |words| Expr::binary(BinaryOp::Multiply, thread_id(), Expr::uint(words));
        let input_base = base(self.inputs.len() as u32);
        let mut body: Block = vec![
            if self.frame.shares_base {
                Expr::assign(None, Expr::name(INPUT_BASE), input_base).into()
            } else {
                Variable::new(Scalar::Uint, INPUT_BASE, Some(input_base)).into()
            },
            Variable::new(Scalar::Uint, OUTPUT_BASE, Some(base(self.ledger.outputs))).into(),
        ];
        body.extend(logic);
        let system_value = |ty: Numeric, name, semantic: &str| Variable {
            annotations: vec![Annotation::Semantic(semantic.into())],
            ..Variable::new(ty, name, None)
        };
        let mut parameters = vec![system_value(THREAD_ID_TYPE, THREAD_ID, "SV_DispatchThreadID")];
        if self.cooperates() {
            parameters.push(system_value(Scalar::Uint.into(), GROUP_INDEX, "SV_GroupIndex"));
        }
        let threads = [self.frame.group_size, 1, 1].map(Expr::count);
        let wave_size =
            self.frame.wave_size.map(|size| Attribute::new("WaveSize", vec![Expr::count(size)]));
        Function {
            attributes: wave_size
                .into_iter()
                .chain([Attribute::new("numthreads", threads.into())])
                .collect(),
            ..Function::new(syntax::Type::Void, "main", parameters, body)
        }
    }

    fn flags(&mut self) -> Flags {
        let mut arguments = Vec::new();
        if self.ledger.divergent_waves > 0 {
            arguments.push(Flags::MAXIMAL_RECONVERGENCE);
        }
        if self.is_on(Switch::SixteenBits) {
            arguments.push("-enable-16bit-types");
        }
        if self.is_on(Switch::ConformingLiterals) {
            arguments.extend(["-HV", "202x"]);
        }
        if self.sometimes(Switch::Orientation, 30) {
            arguments.push("-Zpr");
        }
        // The compilers' default layouts differ.
        if self.buffers.iter().any(|buffer| buffer.depends_on_layout()) {
            let layouts = [SHARED_LAYOUT, SCALAR_LAYOUT, "-fvk-use-gl-layout"];
            arguments.push(layouts[self.choices.weighted(&[8, 1, 1]).unwrap_or(0)]);
        }
        Flags::new(&ShaderStage::Compute.profile(self.frame.shader_model), &arguments)
    }
}
