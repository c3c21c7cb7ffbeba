//! What the passes need to know of each operation, in one table.
//!
//! [`Op::traits`] has no wildcard arm, so a new operation does not compile until it has a row.

use super::{Op, Role};
use crate::op::{Binary, Elementary, Elementary2, Unary};

/// How an operation's elements follow from those of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// It has no operands.
    Leaf,
    /// Its elements are its first operand's, or one element repeated.
    Identity,
    /// A pure function of the lane's own operands. It folds, and a view can be pushed through it.
    Arithmetic,
    /// One lane's work that reads a table, prints or may fault, so every lane must do it.
    Access,
    /// It moves elements by a pattern that is known from shapes alone.
    Movement,
    /// It writes into its first operand, and is complete only when its kernel has ended.
    Scatter,
    /// It combines a kernel's lanes, and is complete only when that kernel has ended.
    Reduction,
    /// A routine of the device, which shares no kernel.
    Collective,
    /// It has no value of its own, and its type means nothing.
    Tuple,
    /// One member of a tuple.
    Member,
}

#[derive(Clone, Copy)]
struct Traits {
    class: Class,
    /// The role of the first operand, and of each of the others.
    roles: [Role; 2],
    passes_derivative: bool,
    can_fault: bool,
}

impl Op {
    #[inline(always)]
    fn traits(&self) -> Traits {
        use Class::*;
        use Role::{Lane, Local, Table, Target};
        let row = |class, roles| Traits { class, roles, passes_derivative: true, can_fault: false };
        let plain = |class| row(class, [Lane; 2]);
        let constant = |class| Traits { passes_derivative: false, ..plain(class) };
        let faulting = |class, first| Traits { can_fault: true, ..row(class, [first, Lane]) };
        match self {
            Self::Literal(..) | Self::Data | Self::Iota | Self::Input(_) => plain(Leaf),
            Self::Escaped | Self::Local(_) | Self::Index(_) | Self::Inside(_) => plain(Leaf),
            Self::Variable | Self::Copy | Self::Ruled(_) => plain(Identity),
            Self::Detach => constant(Identity),
            Self::Unary(Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Rint)
            | Self::Bitcast => constant(Arithmetic),
            Self::Unary(_) | Self::Binary(_) | Self::Fma | Self::Select | Self::Cast => {
                plain(Arithmetic)
            }
            Self::Print(_) => faulting(Access, Lane),
            Self::Gather => faulting(Access, Table),
            Self::Intersect { .. } => row(Access, [Table, Lane]),
            Self::LoadLocal | Self::StoreLocal => row(Access, [Local, Lane]),
            Self::Trips => plain(Access),
            Self::View(_) | Self::Pad(_) | Self::Load(_) => row(Movement, [Table; 2]),
            Self::Scatter(_) => faulting(Scatter, Target),
            Self::Put(_) => row(Scatter, [Target, Lane]),
            Self::Reduce { .. } => plain(Reduction),
            Self::PrefixSum { .. } | Self::Argsort | Self::MatMul { .. } => {
                row(Collective, [Table; 2])
            }
            Self::Convolve { .. } => row(Collective, [Table; 2]),
            Self::Dense(_) => Traits { passes_derivative: false, ..row(Collective, [Table; 2]) },
            Self::Control(_) => faulting(Tuple, Lane),
            Self::Call(_) | Self::Host(_) => row(Tuple, [Table; 2]),
            Self::Rule(_) => plain(Tuple),
            Self::Output(_) => plain(Member),
        }
    }

    #[inline]
    pub fn class(&self) -> Class {
        self.traits().class
    }

    /// The role in which the operand at `index` is used.
    #[inline]
    pub fn operand_role(&self, index: usize) -> Role {
        match self {
            Self::Control(control) => control.ports[index].role,
            _ => self.traits().roles[index.min(1)],
        }
    }

    /// Whether a perturbation of the operand at `index` can change a float result.
    #[inline]
    pub fn passes_derivative(&self, index: usize) -> bool {
        match self {
            Self::Rule(rule) => index < rule.inputs,
            Self::Ruled(_) => index == 1,
            _ => self.traits().passes_derivative,
        }
    }

    /// Whether it takes one of a kernel's fault sites. All the faults inside a control share one.
    pub fn can_fault(&self) -> bool {
        self.traits().can_fault
    }

    /// The operands that the value is computed from; the rest serve only derivatives.
    pub fn value_operands<'a, T>(&self, operands: &'a [T]) -> &'a [T] {
        if matches!(self, Self::Ruled(_)) { &operands[..1] } else { operands }
    }

    /// Whether the value is that of the first operand, when that has as many elements.
    pub fn is_identity(&self) -> bool {
        self.class() == Class::Identity
    }

    pub fn is_tuple(&self) -> bool {
        self.class() == Class::Tuple
    }

    /// Whether computing it may run a loop that never ends.
    pub fn may_loop(&self) -> bool {
        match self {
            Self::Control(control) => control.has_loop,
            Self::Host(_) | Self::Rule(_) => false,
            _ => self.is_tuple(),
        }
    }

    /// Whether the host computes it if its operands are literals.
    pub fn folds(&self) -> bool {
        self.class() == Class::Arithmetic
    }

    /// Roughly what one lane pays for it, in additions.
    pub fn weight(&self) -> u32 {
        match (self.class(), self) {
            (Class::Leaf, Self::Literal(..)) | (Class::Identity | Class::Member, _) => 0,
            (_, Self::Unary(Unary::Sqrt | Unary::Elementary(Elementary::Rsqrt))) => 6,
            (_, Self::Binary(Binary::Div | Binary::Rem)) => 6,
            (_, Self::Binary(Binary::Elementary(Elementary2::Pow))) => 60,
            (_, Self::Unary(Unary::Elementary(_)) | Self::Binary(Binary::Elementary(_))) => 20,
            (Class::Leaf | Class::Arithmetic | Class::Reduction, _) => 1,
            (Class::Movement, _) | (_, Self::Put(_)) => 2,
            (_, Self::Intersect { .. }) | (Class::Tuple | Class::Collective, _) => 1000,
            (Class::Access | Class::Scatter, _) => 12,
        }
    }
}
