//! Calls of functions and methods: copy in, run, copy out.

use hlslsmith_hlsl::syntax::Node;
use hlslsmith_hlsl::typed::{Argument, Conversion, Direction, Expr, Function, Type};

use super::Reason;
use super::machine::{Frame, Machine, Run};
use super::number::Cell;
use super::place::Place;
use super::stack::Value;

/// The caller's side of an `out` or `inout` argument.
pub struct Output<'a> {
    expr: &'a Expr,
    place: Place<'a>,
}

impl<'a> Machine<'a> {
    pub fn call(
        &mut self,
        node: Node,
        function: &'a Function,
        object: Option<&'a Expr>,
        arguments: &'a [Argument],
    ) -> Run<Value> {
        let result = self.allocate(function.result.components())?;
        let caller_top = self.stack.top;
        let locals = self.allocate(function.frame_components)?;
        let (mut outputs, mut sources) = (Vec::new(), Vec::new());
        let this = self.unsequenced(|machine| {
            let this = object.map(|object| machine.place(object)).transpose()?;
            for (argument, parameter) in arguments.iter().zip(&function.parameters) {
                machine.sequencing.next_operand();
                let local = locals.part(parameter.slot.offset, parameter.ty.components());
                if let Some(output) = machine.pass(argument, &parameter.ty, local)? {
                    outputs.push(output);
                    sources.push((local, parameter.ty.clone()));
                }
            }
            Ok(this)
        })?;

        let frame = Frame { locals, result, this, ..Frame::default() };
        self.with_claimed(&outputs, caller_top, |machine| machine.run_function(function, frame))?;
        for (local, _) in &mut sources {
            *local = self.load(node, &Place::of(*local))?;
        }
        self.deliver(&outputs, sources)?;
        self.stack.top = caller_top;
        Ok(result)
    }

    /// Gives the parameter `local`, of type `ty`, its first value.
    fn pass(&mut self, argument: &'a Argument, ty: &Type, local: Value) -> Run<Option<Output<'a>>> {
        let Argument { direction, expr } = argument;
        if *direction == Direction::In {
            let value = self.value(expr)?;
            self.copy(value, local);
            return Ok(None);
        }
        let place = self.place(expr)?;
        if *direction == Direction::Inout {
            let value = self.load(expr.node, &place)?;
            let value = self.convert(expr.node, value, &expr.ty, ty, Conversion::Leading)?;
            self.copy(value, local);
        } else {
            self.fill(local, Cell::UNINITIALISED);
        }
        Ok(Some(Output { expr, place }))
    }

    /// The `out` arguments of a built-in function.
    pub fn outputs(&mut self, arguments: impl Iterator<Item = &'a Expr>) -> Run<Vec<Output<'a>>> {
        let mut outputs = Vec::new();
        self.unsequenced(|machine| {
            for expr in arguments {
                outputs.push(Output { expr, place: machine.place(expr)? });
                machine.sequencing.next_operand();
            }
            Ok(())
        })?;
        self.with_claimed(&outputs, self.stack.top, |_| Ok(()))?;
        Ok(outputs)
    }

    pub fn deliver(
        &mut self,
        outputs: &[Output],
        values: impl IntoIterator<Item = (Value, Type)>,
    ) -> Run {
        for (Output { expr, place }, (value, ty)) in outputs.iter().zip(values) {
            self.write_back(expr.node, place, &expr.ty, value, &ty)?;
        }
        Ok(())
    }

    /// Runs `body`, which must leave alone the outputs, as they must one another. Some compilers
    /// pass them by reference, and the rest write them back in an order of their own.
    fn with_claimed(
        &mut self,
        outputs: &[Output],
        caller_top: usize,
        body: impl FnOnce(&mut Self) -> Run,
    ) -> Run {
        if outputs.is_empty() {
            return body(self);
        }
        self.sequencing.open(caller_top, Reason::AliasedArguments);
        for output in outputs {
            self.sequencing.advance(Reason::AliasedArguments);
            self.claim(output.expr.node, &output.place);
        }
        self.sequencing.advance(Reason::CalleeTouchesArgument);
        let result = body(self);
        self.sequencing.close();
        result
    }

    pub fn run_function(&mut self, function: &'a Function, frame: Frame<'a>) -> Run {
        let caller = std::mem::replace(&mut self.frame, frame);
        self.block(&function.body)?;
        if function.result != Type::Void {
            self.fault_all(function.node, Reason::MissingReturn);
        }
        self.active |= std::mem::replace(&mut self.frame, caller).returned;
        Ok(())
    }
}
