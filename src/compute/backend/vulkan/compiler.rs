//! Kernels, and the back end's own routines, compiled to pipelines.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::gpu::on_large_stack;
use super::pace::Pace;
use super::pipeline::{Layout, Pipeline, Sharable};
use super::shader::matmul::MatMul;
use super::shader::scan::Scan;
use super::shader::{self, Module, Profile, Shader, Variant, drain, ray_query, scatter, sort};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::ir::code_size::CodeLimit;
use crate::ir::expand::expand;
use crate::ir::regular_factors::{is_regular, simplify};
use crate::ir::{Access, Expr, Kernel, Param, ReductionLayout, SlotInfo, Stmt, plain_first};
use crate::op::{Combine, Elementary, Unary};

/// What a `Program` holds.
pub struct Compiled {
    pub pipeline: Arc<Pipeline>,
    pub profile: Profile,
    pub slots: Vec<SlotInfo>,
    /// On a software driver, and for a kernel that may tally its targets.
    pub variants: Option<Variants>,
    general: Option<Box<General>>,
}

/// The form of a kernel that is right for any params. It is compiled only when a launch has a
/// factor of the chain rule that is zero, subnormal or not finite.
struct General {
    factors: Vec<Param>,
    kernel: Kernel,
    compiled: OnceLock<Compiled>,
}

/// Compiled as launches need them.
pub struct Variants {
    kernel: Kernel,
    pub profile: Profile,
    pipelines: Mutex<HashMap<Variant, Arc<Pipeline>>>,
}

/// A kernel seldom has more than two.
const MOST_VARIANTS: usize = 8;
/// The most kernels in one shader. Each work group asks them all, in turn, whether it is theirs.
const MOST_SHARED: usize = 32;
/// What every device has for a work group.
const GROUP_MEMORY_BYTES: usize = 16 << 10;

/// There are only so many of these, so all are kept once compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// Stores param 0 in binding 0.
    Fill(DType),
    /// From binding 0 to binding 1.
    Copy(DType),
    /// Reduces binding 0 into binding 1.
    Reduce(Combine, DType, ReductionLayout),
    MergeCopies(Combine, DType),
    MergeOneCopy(Combine, DType),
    RestoreDrained,
    Scan(Scan),
    Rank(DType),
    Merge(DType),
    MatMul(MatMul),
    Dense(shader::dense::Pass, DType),
    LeafBoxes,
    LeafTriangles,
}

pub struct Compiler {
    layout: Arc<Layout>,
    pub fast_math: bool,
    routines: HashMap<Routine, Arc<Pipeline>>,
}

impl Compiler {
    pub fn new(layout: Arc<Layout>, fast_math: bool) -> Self {
        Self { layout, fast_math, routines: HashMap::new() }
    }

    pub fn code_limit(&self) -> CodeLimit {
        let is_native: fn(Elementary, DType) -> bool = match self.fast_math {
            true => |function, dtype| shader::native(function, dtype).is_some(),
            false => |_, _| false,
        };
        if self.layout.gpu.features.software {
            // It turns each access into a loop over a subgroup, and each param into a branch.
            CodeLimit { most: 24_576, access: 100, param: 10, branch: 150, is_native }
        } else {
            CodeLimit { most: 65_536, access: 8, param: 1, branch: 8, is_native }
        }
    }

    pub fn kernel(&self, kernel: &Kernel) -> Result<Compiled> {
        let (simple, factors) = simplify(kernel, true);
        let general = (!factors.is_empty()).then(|| {
            Box::new(General { factors, kernel: kernel.clone(), compiled: OnceLock::new() })
        });
        Ok(Compiled { general, ..self.compile(simple)? })
    }

    /// The form of a kernel that is right for a launch. `param` gives the bits of a param, unless
    /// they may change after the launch is recorded.
    pub fn form_for<'a>(
        &self,
        compiled: &'a Compiled,
        param: impl Fn(usize) -> Option<u64>,
    ) -> Result<&'a Compiled> {
        let Some(general) = &compiled.general else { return Ok(compiled) };
        let stays_regular = |factor: &Param| {
            let dtype = general.kernel.params[factor.index()];
            param(factor.index()).is_some_and(|bits| is_regular(Scalar { dtype, bits }))
        };
        if general.factors.iter().all(stays_regular) {
            return Ok(compiled);
        }
        if let Some(compiled) = general.compiled.get() {
            return Ok(compiled);
        }
        let compiled = self.compile(simplify(&general.kernel, false).0)?;
        Ok(general.compiled.get_or_init(|| compiled))
    }

    /// A software driver is too slow to compile a second path, and a light kernel waits for memory.
    fn with_fast_paths(&self, kernel: Kernel) -> Kernel {
        let features = &self.layout.gpu.features;
        let is_legacy = shader::has_legacy_product(features, self.fast_math)
            && !kernel.values.contains(&DType::F64);
        let is_light =
            || Profile::of(&self.expand(&kernel), kernel.values.len(), features, false).is_light();
        if features.software || is_legacy || is_light() {
            kernel
        } else {
            plain_first::rewrite(kernel)
        }
    }

    fn compile(&self, kernel: Kernel) -> Result<Compiled> {
        on_large_stack(|| {
            let kernel = &self.with_fast_paths(kernel);
            let (features, expanded) = (&self.layout.gpu.features, self.expand(kernel));
            let profile =
                |variants| Profile::of(&expanded, kernel.values.len(), features, variants);
            let has_variants = features.software || profile(false).may_tally(kernel);
            let variants = has_variants.then(|| Variants {
                kernel: kernel.clone(),
                profile: profile(true),
                pipelines: Mutex::default(),
            });
            let profile = profile(false);
            let shader = self.emit(&expanded, &profile, Variant::default())?;
            let pipeline = self.pipeline(kernel, &expanded, shader)?;
            Ok(Compiled { pipeline, profile, slots: kernel.slots.clone(), variants, general: None })
        })
    }

    pub fn variant(&self, of: &Variants, variant: Variant) -> Result<Arc<Pipeline>> {
        let mut pipelines = of.pipelines.lock();
        if let Some(pipeline) = pipelines.get(&variant) {
            return Ok(pipeline.clone());
        }
        let emit = || self.emit(&self.expand(&of.kernel), &of.profile, variant);
        let pipeline =
            on_large_stack(|| Pipeline::new(&self.layout, emit()?, Pace::of(&of.kernel), None))?;
        if pipelines.len() == MOST_VARIANTS {
            pipelines.clear();
        }
        pipelines.insert(variant, pipeline.clone());
        Ok(pipeline)
    }

    pub fn routine(&mut self, routine: Routine) -> Result<Arc<Pipeline>> {
        if let Some(pipeline) = self.routines.get(&routine) {
            return Ok(pipeline.clone());
        }
        let pipeline = on_large_stack(|| self.compile_routine(routine))?;
        self.routines.insert(routine, pipeline.clone());
        Ok(pipeline)
    }

    fn pipeline(
        &self,
        kernel: &Kernel,
        expanded: &Kernel,
        shader: Shader,
    ) -> Result<Arc<Pipeline>> {
        let (pace, limit) = (Pace::of(kernel), self.code_limit());
        let accesses = kernel.body.iter().filter(|stmt| !matches!(stmt, Stmt::Let(..))).count();
        let code = expanded.values.len()
            + limit.access * (kernel.slots.len() + accesses)
            + limit.param * kernel.params.len();
        let combines = |slot: &SlotInfo| matches!(slot.access, Access::Scatter(Some(_)));
        let is_plain =
            !pace.is_open_ended() && kernel.locals.is_empty() && !kernel.slots.iter().any(combines);
        let sharable =
            (is_plain && code <= limit.most / 4).then(|| Sharable { kernel: kernel.clone(), code });
        Pipeline::new(&self.layout, shader, pace, sharable)
    }

    /// How many of the first `pipelines`, which are all sharable, fit in one shader.
    pub fn most_to_share<'a>(&self, pipelines: impl Iterator<Item = &'a Pipeline>) -> usize {
        let (mut code, mut shared_bytes) = (0, 0);
        let fits = |Sharable { kernel, code: own }: &&Sharable| {
            let reduced = kernel.slots.iter().filter(|it| matches!(it.access, Access::Reduce(_)));
            let bytes: usize = reduced.map(|slot| slot.dtype.size().max(4)).sum();
            shared_bytes += bytes * self.layout.gpu.features.group_size as usize;
            code += own;
            code <= self.code_limit().most / 2 && shared_bytes <= GROUP_MEMORY_BYTES
        };
        pipelines.flat_map(|it| &it.sharable).take(MOST_SHARED).take_while(fits).count().max(1)
    }

    /// One pipeline that does the work of several, which [`Self::most_to_share`] has allowed.
    pub fn shared(&self, pipelines: &[&Pipeline]) -> Result<Arc<Pipeline>> {
        on_large_stack(|| {
            let features = &self.layout.gpu.features;
            let part = |Sharable { kernel, .. }: &Sharable| {
                let expanded = self.expand(kernel);
                let mut profile = Profile::of(&expanded, kernel.values.len(), features, false);
                // Quads take five times the code, but without them a sum would change its order.
                profile.has_quads &= kernel.reduction_layout.is_some();
                (expanded, profile)
            };
            let parts: Vec<_> = pipelines.iter().flat_map(|it| &it.sharable).map(part).collect();
            let parts: Vec<_> = parts.iter().map(|(kernel, profile)| (kernel, profile)).collect();
            let shader =
                shader::kernel::emit(&parts, (features, Variant::default()), self.fast_math)?;
            Pipeline::new(&self.layout, shader, Pace::default(), None)
        })
    }

    fn expand(&self, kernel: &Kernel) -> Kernel {
        let is_native = self.code_limit().is_native;
        expand(kernel, &|expr, dtype| match *expr {
            Expr::Unary(Unary::Elementary(function), _) => is_native(function, dtype),
            _ => false,
        })
    }

    fn emit(&self, expanded: &Kernel, profile: &Profile, variant: Variant) -> Result<Shader> {
        shader::kernel::emit(
            &[(expanded, profile)],
            (&self.layout.gpu.features, variant),
            self.fast_math,
        )
    }

    /// For a kernel with nothing to expand.
    fn compile_plain(&self, kernel: &Kernel) -> Result<Arc<Pipeline>> {
        let profile = Profile::of(kernel, kernel.values.len(), &self.layout.gpu.features, false);
        self.pipeline(kernel, kernel, self.emit(kernel, &profile, Variant::default())?)
    }

    fn compile_routine(&self, routine: Routine) -> Result<Arc<Pipeline>> {
        let module = Module::new(&self.layout.gpu.features);
        match routine {
            Routine::Fill(dtype) => return self.compile_plain(&fill(dtype)),
            Routine::Copy(dtype) => return self.compile_plain(&copy(dtype)),
            Routine::Reduce(how, dtype, reduction_layout) => {
                return self.compile_plain(&reduce(how, dtype, reduction_layout));
            }
            Routine::MergeCopies(how, dtype) => scatter::emit_merge(&module, how, dtype),
            Routine::MergeOneCopy(how, dtype) => scatter::emit_merge_one(&module, how, dtype),
            Routine::RestoreDrained => drain::emit_restore(&module),
            Routine::Scan(scan) => scan.emit(&module),
            Routine::Rank(dtype) => sort::emit_ranking(&module, dtype),
            Routine::Merge(dtype) => sort::emit_merge(&module, dtype),
            Routine::MatMul(product) => product.emit(&module),
            Routine::LeafTriangles => ray_query::emit_triangles(&module),
            Routine::Dense(pass, dtype) => pass.emit(&module, dtype),
            Routine::LeafBoxes => ray_query::emit_boxes(&module),
        }
        Pipeline::new(&self.layout, module.finish()?, Pace::default(), None)
    }
}

fn fill(dtype: DType) -> Kernel {
    let (mut kernel, mut body) = (Kernel::default(), Vec::new());
    let (slot, param) = (kernel.add_slot(dtype, Access::Store), kernel.add_param(dtype));
    let value = kernel.define(&mut body, dtype, Expr::Param(param));
    body.push(Stmt::Store { slot, value });
    Kernel { body, ..kernel }
}

fn copy(dtype: DType) -> Kernel {
    let (mut kernel, mut body) = (Kernel::default(), Vec::new());
    let [input, slot] = [Access::Read, Access::Store].map(|access| kernel.add_slot(dtype, access));
    let value = kernel.define(&mut body, dtype, Expr::Load(input));
    body.push(Stmt::Store { slot, value });
    Kernel { body, ..kernel }
}

fn reduce(how: Combine, dtype: DType, reduction_layout: ReductionLayout) -> Kernel {
    let (mut kernel, mut body) = (Kernel::default(), Vec::new());
    let input = kernel.add_slot(dtype, Access::Read);
    let slot = kernel.add_slot(dtype, Access::Reduce(how));
    let value = kernel.define(&mut body, dtype, Expr::Load(input));
    body.push(Stmt::Reduce { slot, value });
    Kernel { body, reduction_layout: Some(reduction_layout), ..kernel }
}
