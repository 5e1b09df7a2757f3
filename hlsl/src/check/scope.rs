//! Names: declaring them and looking them up.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::types::Qualified;
use super::{Checker, Result};
use crate::syntax::{self, Modifier, Node, NodeId, Path};
use crate::typed::{Expr, FunctionId, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(usize);

impl ScopeId {
    pub const GLOBAL: Self = Self(0);
}

/// A block, function, struct, enum or namespace, or the parameters of a template.
#[derive(Default)]
pub struct Scope<'a> {
    parent: Option<ScopeId>,
    /// The scopes of a struct's bases, direct or not, nearest first.
    pub bases: Vec<ScopeId>,
    /// The struct whose scope this is, once it is complete.
    pub owner: Option<Type>,
    names: HashMap<&'a str, Symbol<'a>>,
    /// The variables of the `for` loops that have ended here, which DXC keeps before HLSL 2021.
    loop_variables: HashSet<&'a str>,
}

#[derive(Clone)]
pub enum Symbol<'a> {
    /// A variable, resource or constant, as the expression that its name stands for.
    Value(Rc<Expr>, Option<NodeId>),
    Field,
    Type(Qualified),
    StructTemplate(&'a syntax::Struct, ScopeId),
    Functions(Vec<Overload<'a>>),
    Namespace(ScopeId),
}

#[derive(Clone, Copy)]
pub enum Overload<'a> {
    Function(FunctionId),
    Template(&'a syntax::Function, ScopeId),
}

impl<'a> Checker<'a> {
    pub(super) fn new_scope(&mut self, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope { parent: Some(parent), ..Scope::default() });
        ScopeId(self.scopes.len() - 1)
    }

    pub(super) fn scope_mut(&mut self, scope: ScopeId) -> &mut Scope<'a> {
        &mut self.scopes[scope.0]
    }

    pub(super) fn within<T>(&mut self, scope: ScopeId, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = check(self);
        self.scope = outer;
        result
    }

    pub(super) fn in_new_scope<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.new_scope(self.scope);
        self.within(scope, check)
    }

    pub(super) fn declare(&mut self, name: &'a str, symbol: Symbol<'a>, node: Node) -> Result<()> {
        if name.is_empty() {
            return Ok(());
        } else if RESERVED.split(' ').any(|word| word == name) {
            unsupported!(node, "the name `{name}`, which DXC or clang reserves");
        }
        self.scope_mut(self.scope).loop_variables.remove(name);
        let is_value = matches!(symbol, Symbol::Value(..) | Symbol::Field);
        match self.scope_mut(self.scope).names.insert(name, symbol) {
            None => Ok(()),
            Some(Symbol::Type(_)) if is_value => {
                unsupported!(node, "a variable with the name of the type `{name}`")
            }
            Some(_) => invalid!(node, "`{name}` is declared twice"),
        }
    }

    pub(super) fn declare_value(&mut self, name: &'a str, value: Expr) -> Result<()> {
        let node = value.node;
        self.declare(name, Symbol::Value(Rc::new(value), Some(node.id)), node)
    }

    pub(super) fn declare_overload(
        &mut self,
        name: &'a str,
        overload: Overload<'a>,
        node: Node,
    ) -> Result<()> {
        if let Some(Symbol::Functions(overloads)) = self.scope_mut(self.scope).names.get_mut(name) {
            overloads.push(overload);
            return Ok(());
        }
        self.declare(name, Symbol::Functions(vec![overload]), node)
    }

    pub(super) fn own_symbol(&self, scope: ScopeId, name: &str) -> Option<&Symbol<'a>> {
        self.scopes[scope.0].names.get(name)
    }

    /// Looks in one scope and its bases, and says in which of them the name is.
    pub(super) fn member_symbol(
        &self,
        scope: ScopeId,
        name: &str,
    ) -> Option<(&Symbol<'a>, ScopeId)> {
        std::iter::once(&scope)
            .chain(&self.scopes[scope.0].bases)
            .find_map(|&scope| Some((self.own_symbol(scope, name)?, scope)))
    }

    fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| self.scopes[scope.0].parent)
    }

    pub(super) fn bases(&self, scope: ScopeId) -> &[ScopeId] {
        &self.scopes[scope.0].bases
    }

    pub(super) fn owner(&self, scope: ScopeId) -> Option<&Type> {
        self.scopes[scope.0].owner.as_ref()
    }

    /// Gives the symbol and the scope that holds it.
    pub(super) fn lookup(&self, path: &Path, node: Node) -> Result<Option<(Symbol<'a>, ScopeId)>> {
        let found = match self.qualifier(path, node)? {
            Some(scope) => self.member_symbol(scope, &path.name),
            None => {
                if self.names_an_ended_loops_variable(&path.name) {
                    unsupported!(node, "a loop's variable after the loop, before HLSL 2021");
                }
                self.lookup_outwards(&path.name)
            }
        };
        Ok(found.map(|(symbol, scope)| (symbol.clone(), scope)))
    }

    pub(super) fn end_loop(&mut self, init: &'a [syntax::Stmt]) {
        for stmt in init {
            if let syntax::StmtKind::Variable(variable) = &stmt.kind {
                self.scope_mut(self.scope).loop_variables.insert(&variable.name.name);
            }
        }
    }

    fn names_an_ended_loops_variable(&self, name: &str) -> bool {
        let has_ended = |&scope: &ScopeId| self.scopes[scope.0].loop_variables.contains(name);
        let has_name =
            |scope: &ScopeId| has_ended(scope) || self.own_symbol(*scope, name).is_some();
        self.out.dialect.before_2021
            && self.enclosing(self.scope).find(has_name).as_ref().is_some_and(has_ended)
    }

    fn lookup_outwards(&self, name: &str) -> Option<(&Symbol<'a>, ScopeId)> {
        self.enclosing(self.scope).find_map(|scope| self.member_symbol(scope, name))
    }

    /// The scope that the part of a path before its last `::` names.
    pub(super) fn qualifier(&self, path: &Path, node: Node) -> Result<Option<ScopeId>> {
        let mut scope = None;
        for name in &path.scopes {
            let found = match scope {
                Some(scope) => self.member_symbol(scope, name),
                None => self.lookup_outwards(name),
            };
            scope = match found {
                None if name.is_empty() || name == "hlsl" => Some(ScopeId::GLOBAL),
                None if name == "vk" || name == "dx" => unsupported!(node, "{name}::{}", path.name),
                Some((Symbol::Namespace(scope), _)) => Some(*scope),
                Some((Symbol::Type(named), _)) => self.scope_of(&named.ty),
                _ => None,
            };
            if scope.is_none() {
                invalid!(node, "`{name}` is not a namespace, struct or enum");
            }
        }
        Ok(scope)
    }

    pub(super) fn scope_of(&self, ty: &Type) -> Option<ScopeId> {
        match ty {
            Type::Struct(structure) => Some(self.structs[structure.id].scope),
            _ => self.enum_scopes.iter().rfind(|(known, _)| known == ty).map(|&(_, scope)| scope),
        }
    }
}

/// The keywords of DXC or clang that our parser takes for names, separated by spaces.
const RESERVED: &str = "asm catch char const_cast delete dynamic_cast explicit goto line lineadj \
    linear centroid mutable new packoffset point register reinterpret_cast sampler_state technique \
    Technique technique10 technique11 this throw triangle triangleadj try typeid typename virtual \
    wchar_t";

/// Names that HLSL predeclares and we do not, separated by spaces. A `*` matches any ending.
const BEYOND_US: &str = "Texture* RWTexture* FeedbackTexture* RasterizerOrdered* Sampler* sampler* \
    texture* AppendStructuredBuffer ConsumeStructuredBuffer Ray* RAY_* COMMITTED_* CANDIDATE_* \
    BuiltInTriangle* ResourceDescriptorHeap InputPatch OutputPatch PointStream LineStream \
    TriangleStream SubpassInput* int8_t4_packed uint8_t4_packed min10float* min12int* string auto \
    ddx* ddy* fwidth clip discard abort printf errorf noise msad4 pack_* unpack_* tex1D* tex2D* \
    tex3D* texCUBE* WaveMatch WaveMulti* Barrier IsHelperLane CheckAccessFullyMapped Evaluate* \
    GetAttributeAtVertex GetRenderTarget* DispatchMesh DispatchRays* SetMeshOutputCounts TraceRay \
    Interlocked* isnormal static_cast static_assert _Static_assert __* GetGroupWave* UAV_MEMORY \
    GROUP_SHARED_MEMORY NODE_INPUT_MEMORY NODE_OUTPUT_MEMORY ALL_MEMORY GROUP_SYNC GROUP_SCOPE \
    DEVICE_SCOPE RaytracingAccelerationStructure ReportHit CallShader IgnoreHit AcceptHitAndEndSearch \
    WorldRay* ObjectRay* ObjectToWorld* WorldToObject* InstanceI* PrimitiveIndex GeometryIndex HitKind \
    HIT_KIND_* GlobalRootSignature LocalRootSignature TriangleHitGroup ProceduralPrimitiveHitGroup \
    SubobjectToExportsAssociation StateObjectConfig Process2D* ProcessIsoline* ProcessQuad* ProcessTri* \
    NodeOutput* EmptyNode* DispatchNode* GroupNode* ThreadNode* RWDispatchNode* RWGroupNode* \
    RWThreadNode* SAMPLER_FEEDBACK_*";

/// Whether HLSL has the word, for other stages, other resources or operations that are rare.
pub fn is_beyond_compute(name: &str) -> bool {
    let matches = |known: &str| {
        known.strip_suffix('*').map_or(name == known, |prefix| name.starts_with(prefix))
    };
    BEYOND_US.split(' ').any(matches) || name.parse().is_ok_and(Modifier::is_for_an_interface)
}

/// Refuses a name that the program does not declare.
pub fn undeclared<T>(name: &str, node: Node) -> Result<T> {
    if is_beyond_compute(name) {
        unsupported!(node, "{name}");
    }
    invalid!(node, "`{name}` is not declared")
}
