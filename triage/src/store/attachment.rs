//! The files beside `finding.json`.

use std::collections::BTreeMap;

use strum::{Display, EnumIter};

/// Only the first two are always there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumIter)]
pub enum Attachment {
    #[strum(serialize = "case.test")]
    Case,
    #[strum(serialize = "original.test")]
    Original,
    #[strum(serialize = "twin.test")]
    Twin,
    #[strum(serialize = "compiler.log")]
    Log,
    #[strum(serialize = "module.spvasm")]
    Disassembly,
    #[strum(serialize = "front-end.ll")]
    FrontEndIr,
    #[strum(serialize = "optimised.ll")]
    OptimisedIr,
    #[strum(serialize = "module.ll")]
    Dxil,
    /// Of a translator's fault: its input, in base 64.
    #[strum(serialize = "module.dxil.base64")]
    Container,
    #[strum(serialize = "front-end.spvasm")]
    FrontEndSpirv,
    #[strum(serialize = "before-pass.ll")]
    IrBeforePass,
    #[strum(serialize = "after-pass.ll")]
    IrAfterPass,
    #[strum(serialize = "before-pass.spvasm")]
    SpirvBeforePass,
    #[strum(serialize = "after-pass.spvasm")]
    SpirvAfterPass,
    /// Of a regression: how the module of the new build differs from the old one's.
    #[strum(serialize = "modules.diff")]
    ModulesDiff,
    /// Counted from 1.
    #[strum(to_string = "variant-{0}.test")]
    Variant(usize),
}

pub type Attachments = BTreeMap<Attachment, String>;
