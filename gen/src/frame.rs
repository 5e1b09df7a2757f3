//! The frame: how values get from `In` into the program, and from the program into `Out`.
//!
//! Both buffers hold `uint`s, and are used one scalar at a time at a constant offset from the
//! invocation's base. Anything fancier can stop a compiler before it reaches the program.

use hlslsmith_hlsl::case::ResourceKind::RWStructuredBuffer;
use hlslsmith_hlsl::feature::{Access, Construct, Context, Feature, Part, Subject};
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::{BinaryOp, Block, Expr, Stmt};
use hlslsmith_hlsl::typed::{Intrinsic, Type};

use crate::choices::Choices;
use crate::expr::{Spelling, component_name, float_literal, literal_of};
use crate::generator::{Generator, require};
use crate::goal::{Goal, SMALL};
use crate::inputs::Domain;
use crate::mask::Rules;
use crate::profile::Switch;
use crate::types::{named_fields, unpromoted};

pub const INVOCATIONS: u32 = 64;

pub const INPUT: &str = "In";
pub const OUTPUT: &str = "Out";
pub const INPUT_BASE: &str = "src";
/// Not `dst`, which is an intrinsic.
pub const OUTPUT_BASE: &str = "dest";
pub const THREAD_ID: &str = "id";
pub const GROUP_INDEX: &str = "lane";

pub const THREAD_ID_TYPE: Numeric = Numeric::new(Scalar::Uint, Shape::Vector(3));
pub const UINT: Numeric = Numeric::new(Scalar::Uint, Shape::Scalar);

#[derive(Clone, Copy)]
pub struct Frame {
    pub group_size: u32,
    /// What `[WaveSize]` asks for, which is then the size of a group too.
    pub wave_size: Option<u32>,
    /// The minor number.
    pub shader_model: u8,
    /// The base of the inputs is a static global, so that helpers can load too.
    pub shares_base: bool,
    /// How many lines of logic to aim for. The range is set by yield: see `docs/performance.md`.
    pub length: u32,
}

impl Frame {
    pub fn choose(choices: &mut Choices, rules: &Rules) -> Self {
        let allows = |construct| rules.allows(Feature::new(construct, UINT, Context::Straight));
        let smaller = choices.one_of([8, 16, 32]);
        // The translator reads no DXIL after 6.5, so drivers see only the older models.
        let newest = rules.newest_shader_model.min(if choices.percent(55) { 5 } else { u8::MAX });
        let least = if rules.is_on(Switch::SixteenBits) { 2 } else { 0 };
        let shader_model = choices.between(least, newest.into()) as u8;
        let diverges = rules.is_on(Switch::DivergentWaves);
        let wave_size = (diverges && shader_model >= 6).then(|| choices.one_of([8, 8, 8, 32]));
        Self {
            // Four invocations are one wave at any wave size.
            group_size: match rules.is_on(Switch::Groups) {
                _ if diverges => wave_size.unwrap_or(4),
                true => smaller,
                false => INVOCATIONS,
            },
            wave_size,
            shader_model,
            shares_base: choices.percent(40)
                && rules.is_on(Switch::ScatteredAccess)
                && allows(Construct::StaticGlobal),
            length: choices.between(14, 40) * u32::from(100 - rules.shortening) / 100,
        }
    }
}

pub fn thread_id() -> Expr {
    Expr::name(THREAD_ID).member("x")
}

fn word_at(base: &str, offset: u32) -> Expr {
    Expr::binary(BinaryOp::Add, Expr::name(base), Expr::uint(offset))
}

/// The inputs that meet a goal.
pub fn domain(goal: Goal) -> Domain {
    let greatest = (1 << goal.bits.min(SMALL)) - 1;
    match goal.scalar() {
        Scalar::Bool => Domain::Between(0, 1),
        _ if goal.is_any() => Domain::Any,
        _ if goal.may_be_negative() => Domain::Between(-greatest, greatest),
        _ => Domain::Between(0, greatest),
    }
}

impl Generator<'_> {
    pub fn has_room(&self) -> bool {
        self.ledger.lines < self.frame.length && self.fuel > 0
    }

    /// In straight code these are the frame itself, which no program can do without.
    fn permit_frame(&self, constructs: [Construct; 2]) -> Option<()> {
        let is_straight = self.function.nesting.context() == Context::Straight;
        if is_straight { Some(()) } else { self.permit_all(constructs.into(), UINT.into()) }
    }

    /// A new word of `In`.
    pub fn input(&mut self, domain: Domain) -> Option<Expr> {
        require(
            self.function.call_depth == 0 || self.frame.shares_base && self.function.sees_globals,
        )?;
        self.permit_frame([Construct::Load(RWStructuredBuffer), Construct::Binary(BinaryOp::Add)])?;
        if self.function.is_exported {
            self.permit(Construct::ResourceInExportedHelper, Subject::NONE)?;
        }
        self.inputs.push(domain);
        Some(Expr::name(INPUT).at(word_at(INPUT_BASE, self.inputs.len() as u32 - 1)))
    }

    /// A scalar, vector or matrix of new inputs.
    pub fn load(&mut self, goal: Goal) -> Option<Expr> {
        if goal.shape() != Shape::Scalar {
            self.permit(Construct::Constructor, goal.ty)?;
            let components =
                (0..goal.shape().components()).map(|_| self.load(goal.with_shape(Shape::Scalar)));
            return Some(Expr::construct(goal.ty, components.collect::<Option<_>>()?));
        }
        let word = self.input(domain(goal))?;
        if goal.is_bool() && self.choices.percent(60) {
            return self.operate(BinaryOp::NotEqual, (word, UINT), (Expr::uint(0), UINT));
        }
        if !goal.may_be_negative() {
            return self.cast(word, UINT, goal.ty, Spelling::Cast);
        }
        let signed = self.reinterpret(word, UINT, Scalar::Int, Intrinsic::AsInt)?;
        self.cast(signed, Scalar::Int.into(), goal.ty, Spelling::Cast)
    }

    /// Between `int` and `uint`: by a cast, or by `intrinsic` where that is banned.
    fn reinterpret(
        &mut self,
        expr: Expr,
        from: Numeric,
        to: Scalar,
        intrinsic: Intrinsic,
    ) -> Option<Expr> {
        self.permit(Construct::ConvertFrom(from.scalar), to)
            .map(|()| expr.clone().cast(to))
            .or_else(|| self.call_intrinsic(intrinsic, from, vec![expr]))
    }

    /// The next word of `Out`, plus a run-time `offset` that is less than `span`.
    pub fn output_word(&mut self, offset: Option<Expr>, span: u32) -> Option<Expr> {
        self.permit_frame([
            Construct::Store(RWStructuredBuffer),
            Construct::Binary(BinaryOp::Add),
        ])?;
        let word = word_at(OUTPUT_BASE, self.ledger.outputs);
        self.ledger.outputs += span;
        let word =
            offset.into_iter().fold(word, |word, offset| Expr::binary(BinaryOp::Add, word, offset));
        Some(Expr::name(OUTPUT).at(word))
    }

    /// Stores a `uint` in a new word of `Out`, or with `op` combines it with what is there.
    pub fn output(&mut self, op: Option<BinaryOp>, value: Expr) -> Option<Stmt> {
        match op {
            Some(op) => self.permit_operator(op, true, UINT, UINT)?,
            None => self.permit_frame([Construct::Assign; 2])?,
        }
        Some(Expr::assign(op, self.output_word(None, 1)?, value).into())
    }

    /// Stores each component of a variable in a word of its own.
    pub fn observe(&mut self, variable: usize) -> Option<Block> {
        let place = self.root(variable, Access::Read)?;
        let mut block = Block::new();
        self.observe_value(place.expr, &place.ty, &mut block)?;
        Some(block)
    }

    fn observe_value(&mut self, expr: Expr, ty: &Type, block: &mut Block) -> Option<()> {
        match ty {
            Type::Array(array) => {
                self.permit(Construct::Read(Part::Index), ty)?;
                (0..array.length?).try_for_each(|index| {
                    self.observe_value(expr.clone().at(Expr::count(index)), &array.element, block)
                })
            }
            Type::Struct(structure) => {
                self.permit(Construct::Read(Part::Field), ty)?;
                named_fields(structure).into_iter().try_for_each(|field| {
                    let value = expr.clone().member(&field.name);
                    let value =
                        if field.bits.is_some() { unpromoted(value, &field.ty) } else { value };
                    self.observe_value(value, &field.ty, block)
                })
            }
            Type::Enum(_) => {
                self.permit(Construct::ReshapeFrom(Subject::ENUM.shape), UINT)?;
                self.observe_value(expr.cast(UINT), &UINT.into(), block)
            }
            _ => self.observe_numeric(expr, ty.numeric()?, block),
        }
    }

    fn observe_numeric(&mut self, expr: Expr, ty: Numeric, block: &mut Block) -> Option<()> {
        let by_loops = ty.shape.is_matrix()
            && self.is_on(Switch::Loops)
            && self.sometimes(Switch::RunTimeReads, 35);
        if by_loops && let Some(loops) = self.attempt(|g| g.observe_by_loops(expr.clone(), ty)) {
            block.push(loops);
            return Some(());
        }
        let by_index = if ty.shape.is_matrix() { Part::Element } else { Part::Index };
        let ways = if ty.shape.is_matrix() {
            [by_index, Part::Component]
        } else {
            [Part::Component, by_index]
        };
        let way = ways.into_iter().find(|&way| self.permit(Construct::Read(way), ty).is_some());
        let columns = u32::from(ty.shape.columns());
        for component in 0..ty.shape.components() as u32 {
            let (whole, column) = (expr.clone(), Expr::count(component % columns));
            let scalar = match way {
                _ if ty.shape == Shape::Scalar => whole,
                Some(Part::Element) => whole.at(Expr::count(component / columns)).at(column),
                Some(Part::Index) => whole.at(column),
                Some(_) => whole.member(component_name(ty.shape, component as usize, false)),
                None => return None,
            };
            for word in self.words(scalar, ty.scalar)? {
                block.push(self.output(None, word)?);
            }
        }
        Some(())
    }

    /// Reads a matrix back by `[row][column]`.
    fn observe_by_loops(&mut self, matrix: Expr, ty: Numeric) -> Option<Stmt> {
        let (rows, columns) = (u32::from(ty.shape.rows()), u32::from(ty.shape.columns()));
        self.spend_iterations(rows + rows * columns)?;
        self.counted(rows, |g, row| {
            let inner = g.counted(columns, |g, column| {
                g.permit(Construct::Read(Part::RunTimeElement), ty)?;
                g.permit(Construct::Assign, UINT)?;
                let [word] = g
                    .words(matrix.at(row.clone()).at(column.clone()), ty.scalar)?
                    .try_into()
                    .ok()?;
                let start =
                    g.operate(BinaryOp::Multiply, (row, UINT), (Expr::uint(columns), UINT))?;
                let offset = Expr::binary(BinaryOp::Add, start, column);
                Some(vec![
                    Expr::assign(None, g.output_word(Some(offset), rows * columns)?, word).into(),
                ])
            })?;
            Some(vec![inner])
        })
    }

    /// The `uint`s that show a scalar. A float goes through `int`, which hides the sign of a zero.
    fn words(&mut self, mut expr: Expr, scalar: Scalar) -> Option<Vec<Expr>> {
        let ty = Numeric::from(scalar);
        let cast = |g: &Self, expr: Expr, to: Scalar| {
            g.permit(Construct::ConvertFrom(scalar), to).map(|()| expr.cast(to))
        };
        if scalar.is_float() {
            let scaled = |g: &mut Self| {
                g.operate(BinaryOp::Multiply, (expr.clone(), ty), (float_literal(scalar, 4.0), ty))
            };
            if self.is_on(Switch::Fractions) && scalar.bits() > 16 {
                expr = self.attempt(scaled).unwrap_or(expr);
            }
            let whole = cast(self, expr, Scalar::Int)?;
            return self.words(whole, Scalar::Int);
        }
        Some(match scalar {
            Scalar::Uint => vec![expr],
            Scalar::Int => vec![self.reinterpret(expr, ty, Scalar::Uint, Intrinsic::AsUint)?],
            Scalar::Int64 | Scalar::Uint64 => {
                let half = literal_of(scalar, 32);
                let high = self.operate(BinaryOp::ShiftRight, (expr.clone(), ty), (half, ty))?;
                vec![cast(self, expr, Scalar::Uint)?, cast(self, high, Scalar::Uint)?]
            }
            _ => vec![cast(self, expr, Scalar::Uint)?],
        })
    }
}
