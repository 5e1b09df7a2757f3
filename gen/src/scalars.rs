//! Straight-line programs over four unsigned scalars.

use hlslsmith_hlsl::case::*;
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::*;

use crate::choices::Choices;
use crate::inputs::{Domain, Inputs, Slot};
use crate::{Generated, Kind};

pub fn program(mut choices: Choices, statements: u32) -> Generated {
    use BinaryOp::*;
    let name = |k: u32| Expr::name(format!("v{k}"));
    let at =
        |buffer, k| Expr::name(buffer).at(Expr::binary(Add, Expr::name("base"), Expr::uint(k)));
    let base = Expr::binary(Multiply, Expr::name("id").member("x"), Expr::uint(4));
    let mut body: Block = vec![Variable::new(Scalar::Uint, "base", Some(base)).into()];
    body.extend(
        (0..4).map(|k| Variable::new(Scalar::Uint, format!("v{k}"), Some(at("In", k))).into()),
    );
    for _ in 0..statements {
        choices.begin_section();
        let op = choices.one_of([Add, Subtract, Multiply, BitXor, BitOr]);
        let mut value = Expr::binary(op, name(choices.below(4)), name(choices.below(4)));
        if choices.percent(3) {
            value = Expr::call("abs", vec![value]);
        }
        body.push(Expr::assign(Some(Add), name(choices.below(4)), value).into());
    }
    body.extend((0..4).map(|k| Expr::assign(None, at("Out", k), name(k)).into()));
    let mut id = Variable::new(Numeric::new(Scalar::Uint, Shape::Vector(3)), "id", None);
    id.annotations.push(Annotation::Semantic("SV_DispatchThreadID".into()));
    let mut main = Function::new(Type::Void, "main", vec![id], body);
    main.attributes.push(Attribute::new("numthreads", [64, 1, 1].map(Expr::count).into()));
    let (mut declarations, mut resources) = (Vec::new(), Vec::new());
    for (slot, name) in (0..).zip(["In", "Out"]) {
        let arguments = vec![TemplateArgument::Type(Scalar::Uint.into())];
        let mut buffer = Variable::new(
            Type::Named(Path { arguments, ..Path::new("RWStructuredBuffer") }),
            name,
            None,
        );
        buffer.annotations.push(Annotation::Register { class: 'u', slot, space: 0 });
        declarations.push(Declaration::Variable(buffer));
        let buffer = Buffer::of_words(name, Format::UInt32, &[0; 256]);
        resources.push(Resource {
            kind: ResourceKind::RWStructuredBuffer,
            binding: Binding::slot(slot),
            buffer,
        });
    }
    declarations.push(Declaration::Function(main));
    let mut program = Program { declarations };
    program.renumber();
    let mut pipeline = Pipeline::new(resources);
    let slot = |k: u32| Slot {
        resource: 0,
        buffer: 0,
        offset: 4 * k,
        stride: 16,
        scalar: Scalar::Uint,
        domain: Domain::Any,
    };
    let inputs = Inputs::fill(&mut pipeline, (0..4).map(slot).collect(), 64, choices.word());
    Generated { program, flags: Flags::default(), pipeline, kind: Kind::Comparable, inputs }
}
