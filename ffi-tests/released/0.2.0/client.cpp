// Uses every public name of the C++ layer, with the type that it gives. It is compiled, never run.

#include <ostream>

#include <tuff_vulkan.hpp>

using std::int64_t;
using std::uint64_t;
using F = tuff::Float32;
using I = tuff::Int32;
using U = tuff::UInt32;
using B = tuff::Bool;
using V = tuff::Vec3<F>;
using M = tuff::Mat4<float>;

/// Compiles only if each argument is a `T`.
template <class T, class... A>
void are(const A&...) {
  static_assert((std::is_same_v<T, A> && ...));
}
template <class... T>
constexpr bool are_errors = (std::is_base_of_v<tuff::Error, T> && ...);

struct Listed {
  F a;
  TUFF_FIELDS(a)
};
struct Foreign {
  F a;
};
inline auto tuff_fields(Foreign& x) { return std::tie(x.a); }

using namespace tuff;

static_assert(are_errors<InvalidHandleError, InvalidArgumentError, TypeError, ShapeError, IndexError,
                         StateError, DerivativeError, UnsupportedError, OutOfMemoryError, DeviceError,
                         LimitError, FormatError, CallbackError, CancelledError, InternalError,
                         NanError>);
static_assert(std::is_base_of_v<std::runtime_error, Error>);
static_assert(std::is_same_v<std::tuple<B, I, U, Int64, UInt64, Float16, F, Float64>,
                             std::tuple<Array<bool>, Array<std::int32_t>, Array<std::uint32_t>,
                                        Array<int64_t>, Array<uint64_t>, Array<Half>, Array<float>,
                                        Array<double>>>);
static_assert(std::is_same_v<std::tuple<Int8, UInt8, Int16, UInt16>,
                             std::tuple<Array<std::int8_t>, Array<std::uint8_t>, Array<std::int16_t>,
                                        Array<std::uint16_t>>>);
static_assert(std::is_same_v<Like<F, int>, I> && std::is_same_v<Like<float, int>, int>);
static_assert(std::is_same_v<F::value_type, float> && std::is_same_v<V::value_type, F>);
static_assert(std::is_same_v<Vec2<F>, Vec<F, 2>> && std::is_same_v<Vec4<F>, Vec<F, 4>>);
static_assert(std::is_same_v<Mat2<F>, Mat<F, 2>> && std::is_same_v<Mat3<F>, Mat<F, 3>>);
static_assert(dtype_of<float> == TUFF_F32 && is_array<F> && vec_size<V> == 3 && V::size() == 3);
static_assert(no_face == TUFF_NO_FACE && Half{1}.bits == 1);

void contexts(F x) {
  ContextOptions options;
  options.threads = 1;
  const Context context("cpu", options), automatic, named("cpu"), owned{Handle(uint64_t(1))};
  const Device device = context.device();
  are<std::vector<Device>>(devices());
  are<Stats>(context.stats());
  are<std::uint32_t>(version());
  are<tuff_dtype>(context.default_float());
  are<std::shared_ptr<const float>>(view_host(x));
  are<Context>(Context::borrow(context.handle()), context_of(x));
  are<bool>(context == automatic, named != owned, device.is_gpu);
  are<std::string>(device.name, device.description, context.live_report(), context.live_report(1),
                   context.kernel_history());
  const std::vector<float> host{1};
  are<F>(context.array(host.data(), 1), context.array({1.0f}), context.array(host),
         context.array(host, {1, 1}), context.scalar(1.0f), context.scalar(F(1)),
         context.full<float>({2, 3}, 1), context.zeros<float>(2), context.ones<float>(Shape(2, 3)),
         context.arange<float>(2), context.range<float>(0, 1, 2), context.linspace<float>(0, 1, 2),
         context.linspace<float>(0, 1, 2, host.empty() ? Endpoint::included : Endpoint::excluded),
         wrap_host(context, host.data(), 1), wrap_host(context, host.data(), 1, Owner()));
  context.set_log([](LogTopic topic, const char*) {
    are<LogTopic>(topic, LogTopic::print, LogTopic::compile);
  });
  context.set_log(nullptr);
  context.flush(), context.sync(), context.cancel(), context.trim(), context.detach();
  context.reset(), context.reset(x, x), eval(x, x), pin(x), unpin(x), unwrap(x), verify(x);
  Scope().close(x);
  check(Error(TUFF_OK, "").status());
  are<Bytes>(export_arrays(x), export_arrays(x, host.empty() ? History::drop : History::keep));
  are<F>(import_arrays<F>(context, Bytes()), import_arrays(context, Bytes(), x));
  are<std::vector<AnyArray>>(import_all(context, std::vector<std::uint8_t>()));
}

void arrays(F x, I i, float* out, std::ostream& stream) {
  const AnyArray any = x;
  are<F>(F(), F(0.5), F(i), F(Handle()), any.as<float>(), AnyArray(Handle()).as<float>());
  are<bool>(x.is_constant(), x.is_variable(), x.is_evaluated(), x.is_in_body());
  are<uint64_t>(x.handle(), x.context_handle(), x.handle_in(0).get(), x.size(), x.shape()[0]);
  are<std::size_t>(x.rank());
  are<tuff_dtype>(x.dtype());
  are<float>(x.item(), x.to_vector().at(0));
  x.read(out, 1), x.read_bytes(out, 4), set_label(x, "x");
  are<std::string>(label(x), graph_text(x, x), graph_dot(x, x), plan_text(x, x));
  are<F>(print(x, "x"), print(x, "x", B()));
  stream << x << V();
}

void elements(F x, I i, B b, V v, float h) {
  are<F>(+x, -x, x + x, x - 1, 0.5 * x, x / x, x % x, x += x, x -= 1, x *= x, x /= x);
  are<I>(~i, i & i, i | i, i ^ i, i << i, i >> i, i %= i, i &= i, i |= i, i ^= i, i <<= i, i >>= i,
         ++i, --i, i++, i--, floor_div(i, i), floor_rem(i, i), mul_high(i, i), popcount(i),
         leading_zeros(i), cast<int>(x), bit_cast<int>(x), I(2.0));
  are<B>(x == x, x != x, x < x, x <= x, x > x, x >= x, b && b, b || b, !b, isnan(x), isinf(x),
         isfinite(x));
  are<F>(abs(x), fabs(x), sqrt(x), cbrt(x), floor(x), ceil(x), trunc(x), rint(x), round(x), exp(x),
         exp2(x), expm1(x), log(x), log2(x), log10(x), log1p(x), sin(x), cos(x), tan(x), asin(x),
         acos(x), atan(x), sinh(x), cosh(x), tanh(x), asinh(x), acosh(x), atanh(x), erf(x),
         lgamma(x), pow(x, x), atan2(x, x), hypot(x, x), fmod(x, x), copysign(x, x), fma(x, x, x),
         erfinv(x), sigmoid(x), softplus(x), sign(x), lerp(x, x, x), powi(x, 2), rsqrt(x),
         select(b, x, 0), min(x, x), max(x, 0), clamp(x, 0, 1));
  are<float>(tuff::sqrt(h), sigmoid(h), sign(h), lerp(h, h, h), powi(h, 2), rsqrt(h), min(h, h),
             select(true, h, h), clamp(h, h, h), cast<float>(1), bit_cast<float>(1));
  are<V>(-v, v * x, v += v, sqrt(v), powi(v, 2), min(v, v), clamp(v, v, v), select(b, v, v),
         cast<float>(v), V(x), V(x, x, 1), V(Vec3<float>()));
  are<B>(any(v < v), all(v < v));
}

void more_elements(F x, I i, B b, V v, float h) {
  are<F>(nextafter(x, x), sinc(x), logaddexp(x, x), nan_to_num(x, 0, 1, -1), smoothstep(0, 1, x),
         round_to(x, 2), x[0], x[i]);
  are<B>(signbit(x), isclose(x, 1), isclose(x, x, 0.1, 0.1, true), b && true, true && b, b || true,
         true || b);
  are<Int64>(i + int64_t(1));
  are<float>(smoothstep(h, h, h), sinc(h), logaddexp(h, h));
  are<V>(smoothstep(v, v, v));
}

void geometry(Vec3<float> v, Vec4<float> w, M m) {
  are<float>(w.x, w.y, w.z, w.w, v[0], dot(v, v), length(v), determinant(Mat2<float>({1, 2}, {3, 4})));
  are<Vec3<float>>(cross(v, v), normalize(v), reflect(v, v), Mat3<float>(v, v, v) * v,
                   solve(Mat3<float>(v, v, v), v),
                   transform_direction(m, v), transform_point(m, v), transform_normal(m, v));
  are<Vec4<float>>(m[0], m.rows.x);
  are<M>(M(), M(w, w, w, w), M::identity(), M::of([](int, int) { return 1; }), transpose(m), m * m,
         m * 2, 2 * m, m + m, m - m, inverse(m), translation(v), scaling(v), rotation(v, 1.0f),
         look_at(v, v, v));
}

void whole_arrays(F x, I i, B b, Axes axes) {
  are<F>(full_like(x, 2), zeros_like(x), ones_like(x), scalar_like(x, 2), reshape(x, {1, 1}),
         broadcast_to(x, 2), transpose(x), transpose(x, axes), slice(x, 0, 0, 1),
         slice(x, 0, 0, 1, -1), concatenate({x, x}), concatenate(std::vector{x}, 0), stack({x, x}),
         stack(std::vector{x}, 0));
  are<F>(gather(x, i), gather(x, 0, b), scatter(x, i, x), scatter(x, i, 1, b), scatter_add(x, i, x),
         scatter_add(x, i, x, b), scatter_min(x, i, x), scatter_min(x, i, x, b),
         scatter_max(x, i, x), scatter_max(x, i, x, b), take(x, i), take(x, i, 0),
         take_along(x, i, 0), put(x, i, x), put(x, i, x, 0), put_add(x, i, x), put_add(x, i, x, 0));
  are<F>(sum(x), sum(x, {0, -1}), sum(x, 0, KeepAxes::yes), mean(x, 0, KeepAxes::no), mean(x), prod(x),
         reduce_min(x), reduce_max(x), norm(x), logsumexp(x), prefix_sum(x), dot(x, x), matmul(x, x),
         prefix_sum(x, 0, Scan::inclusive, From::first), prefix_sum(x, 0, Scan::exclusive, From::last),
         sort(x), sort(x, 0, Order::ascending));
  are<U>(argmin(x), argmax(x), argsort(x), argsort(x, 0, Order::descending), searchsorted(x, x),
         searchsorted(x, 1, Side::left), searchsorted(x, 1, Side::right), compress(b),
         random_bits<std::uint32_t>(1, i, 0));
  are<B>(any(b), all(b));
  are<F>(random_normal<float>(1, i, 0), random_uniform<float, 3>(1, i, 0).z);
}

void arranging(const Context& context, F x, I i) {
  are<F>(pad(x, 1, 1), pad(x, {1, 1}, {0, 0}, Padding::edge), pad(x, 1, 1, 0.5), tile(x, 2),
         repeat(x, 2), repeat(x, 2, 0), repeat(x, i, 4), repeat(x, i, 4, 0), roll(x, 1),
         roll(x, 1, 0), flip(x), flip(x, 0), put_slice(x, x, 0), put_slice(x, x, 0, 2),
         scatter_mul(x, i, 2), eye<float>(context, 2, 2), eye<float>(context, 2, 2, 1), tril(x),
         triu(x, 1), diagonal(x), diagonal_matrix(x), trace(x));
  are<Padding>(Padding::zero, Padding::reflect, Padding::symmetric, Padding::wrap);
  are<std::vector<F>>(unstack(x), unstack(x, -1));
  const Unique<float> distinct = unique(x);
  are<F>(distinct.values);
  are<U>(distinct.first, distinct.inverse, distinct.counts);
  are<B>(isin(x, x));
}

void statistics(F x, I i) {
  are<F>(median(x), median(x, 0), variance(x), variance(x, 0, KeepAxes::no, 1, NaNs::skip),
         deviation(x), deviation(x, 0, KeepAxes::no, 1, NaNs::spread), average(x, x),
         average(x, x, 0, KeepAxes::yes), quantile(x, 0.5),
         quantile(x, x, 0, KeepAxes::no, Between::linear, NaNs::skip), covariance(x),
         covariance(x, 0), correlation(x), bincount(i, 2, x), bin_edges(x, 1, 2), histogram(x, x, x));
  are<Between>(Between::lower, Between::higher, Between::nearest, Between::midpoint);
  are<F>(nansum(x), nanprod(x), nanmin(x), nanmax(x), nanmean(x, 0), nanmedian(x), running_prod(x),
         running_min(x), running_max(x), running_logsumexp(x, 0), softmax(x), log_softmax(x, 0));
  are<U>(nanargmin(x), nanargmax(x), bincount(i, 2), histogram(x, x));
  are<F>(diff(x), diff(x, 0, 2), finite_difference(x), finite_difference(x, 0.5, 0, 2), trapezoid(x),
         trapezoid(x, x, 0), interp(0.5, x, x), polyval(x, 0.5));
}

void products(F x) {
  are<F>(einsum("i,i", x, x), einsum("i", std::vector{x}), tensordot(x, x, 0, 0), outer(x, x),
         kron(x, x), cross(x, x));
  const ConvOptions options{Extent::same, 2, PerAxis(1, 2), 1, {0, 0, 1}, 0, Padding::wrap};
  are<Extent>(options.extent);
  are<PerAxis>(options.stride, options.dilation, options.before, options.after);
  are<std::uint32_t>(options.stride.numbers[2]);
  are<uint64_t>(options.groups);
  are<F>(conv(x, x), conv(x, x, options), convolve(x, x), convolve(x, x, Extent::valid),
         correlate(x, x), correlate(x, x, Extent::full), separable_filter(x, x, {0, 1}),
         separable_filter(x, std::vector{x}, 0, Extent::same, options.boundary));
}

void linear_algebra(F x) {
  const SignAndLog<float> size = slogdet(x);
  const Qr<float> factors = qr(x);
  const Eigensystem<float> system = eigh(x);
  const Svd<float> singular = svd(x);
  are<F>(size.sign, size.log, factors.q, factors.r, system.values, system.vectors, singular.u,
         singular.s, singular.vt, qr(x, Factors::thin).q, svd(x, Factors::full).u,
         eigh(x, Triangle::upper).values, eigvalsh(x), eigvalsh(x, Triangle::upper), svdvals(x));
  are<F>(solve(x, x), solve_triangular(x, x, Triangle::lower),
         solve_triangular(x, x, Triangle::lower, Diagonal::unit), cholesky(x),
         cholesky(x, Triangle::upper), cholesky_solve(x, x), cholesky_solve(x, x, Triangle::upper),
         inverse(x), determinant(x), pinv(x), pinv(x, x), lstsq(x, x), lstsq(x, x, x),
         matrix_power(x, -1), matrix_norm(x), matrix_norm(x, Norm::nuclear), vector_norm(x),
         vector_norm(x, 1), vector_norm(x, 1, 0, KeepAxes::yes));
  are<Int64>(matrix_rank(x), matrix_rank(x, x));
  are<Diagonal>(Diagonal::stored);
  are<Norm>(Norm::frobenius, Norm::max_singular, Norm::min_singular, Norm::max_column,
            Norm::min_column, Norm::max_row, Norm::min_row);
}

void encodings(F x, V v) {
  const HashGrid grid{3, 16, 2, 1 << 19, 16, 512, Interpolation::smoothstep};
  are<std::uint32_t>(grid.dimensions, grid.levels, grid.features, grid.table_size, grid.coarsest,
                     grid.finest);
  are<Interpolation>(grid.interpolation, Interpolation::linear);
  are<Shape>(HashGrid().shape());
  are<F>(grid(x, x), frequency_encoding(x, 2), spherical_harmonics(x, 2));
  are<std::vector<F>>(grid(x, v), frequency_encoding(v, 2), spherical_harmonics(v, 2));
}

void programs(const Context& context, F x, V v, B b) {
  const auto same = [](const F& value) { return value; };
  const auto step = [](const F& state, const F& row) { return std::pair(state, row); };
  const auto trip = [](const F& state) { return std::pair(state, Nothing()); };
  const Along<F> columns = Along{1, x};
  are<int64_t>(columns.axis, no_axis);
  are<F>(vmap(same, x), vmap<1>(same, columns), vmap<no_axis>(same, columns.tree),
         scan(step, x, x).second, scan(trip, x, 3, From::last).first,
         iterate([&](const F&) { return b; }, same, x), jacobian(x, x), hessian(x, x));
  are<V>(jacobian(x, v));
  are<std::vector<V>>(jacobian(v, v), hessian(x, v));
  are<bool>(has_derivative(x), has_derivative(v, x));
  note_conversion(x), note_conversion(x, v);

  SolveOptions options;
  options.tolerance = 1, options.max_iterations = 1;
  are<F>(fixed_point(same, x), fixed_point(same, x, options), root(same, x), root(same, x, options),
         as_root(same, x), as_root(same, x, options), conjugate_gradients(same, x),
         conjugate_gradients(same, x, options), conjugate_gradients(same, x, x),
         conjugate_gradients(same, x, x, options), conjugate_gradients(same, x, x, same),
         conjugate_gradients(same, x, x, same, options));

  const Imported<F(F)> stored = import_function<F(F)>(context, export_function(context, same, x));
  const Form form = stored.inputs().at(0);
  are<F>(stored(x));
  are<std::vector<AnyArray>>(import_function(context, stored.to_bytes())({x}));
  are<std::vector<Form>>(stored.outputs());
  are<std::string>(stored.structure());
  are<uint64_t>(stored.handle());
  are<tuff_dtype>(form.dtype);
  are<Shape>(form.shape);
}

void tracing(const Context& context, F x, I i, B b) {
  const auto one = [&] { return x; };
  const auto same = [](const F& value) { return value; };
  const auto rule = [](const F&, const F&, const F& seed) { return seed; };
  std::tuple<Listed, Foreign, std::pair<F, std::array<F, 1>>> tree;
  for_each_array(tree, [](F&) {});
  are<F>(map_arrays(x, same), variable(x), detach(x), grad(x, x), std::get<1>(grad(x, x, x)),
         vjp(x, x, 1), jvp(x, x, 1), accumulate(x, x, 1, shared(x)), value_and_grad(same, x).second);
  are<F>(while_loop([&](const F&) { return b; }, same, x), cond(b, one, one), switch_on(i, one, one),
         switch_among(i, 2, [&](std::size_t) { return x; }));
  are<F>(attach_rule(x, x, rule, rule), attach_forward_rule(x, x, rule),
         attach_reverse_rule(x, x, rule), host_map([](float value) { return value; }, x));
  const auto host = [](HostArray<const float> in, HostArray<float> out) {
    are<float*>(out.data(), out.begin(), out.end());
    are<Shape>(in.shape());
    out[in.size() - 1] = in[0];
  };
  are<F>(host_call(host, x, x));
  const Frozen<F(const F&)> frozen = freeze(context, same);
  are<F>(frozen(0.5));
}

void objects(const Context& context, F x, I i) {
  Texture<float> texture(x), filtered(x, Filter::nearest, Wrap::clamp);
  const Texture<float> wrapped(x, Filter::cubic, {Wrap::repeat, Wrap::mirror, Wrap::clamp});
  texture.set_texels(x);
  are<Filter>(Filter::linear);
  are<std::size_t>(filtered.channels());
  are<Texture<float>::Value>(wrapped.texels(), texture.sample(x).at(0), texture.sample<1>(x, 1),
                             texture.sample_points(x), texture.sample_points(x, 1));
  are<Texture<float>::Texel<3>>(texture.sample<3>(Vec2<F>()), V());

  Mesh<float> mesh(x, i);
  const Ray<float> ray{V(), V()};
  const auto [t, face, u, v, valid] = mesh.intersect(ray);
  const Hit<float> hit = mesh.intersect(ray, valid);
  mesh.set_vertices(mesh.vertices());
  are<F>(t, u, v, hit.t, hit.u, hit.v, ray.t_min, ray.t_max, mesh.interpolate(hit, x).at(0));
  are<U>(face, hit.face, mesh.faces());
  are<B>(hit.valid, mesh.occluded(ray), mesh.occluded(ray, valid));
  are<Mesh<float>::Attribute<3>>(ray.origin, ray.direction, mesh.normal(face),
                                 mesh.interpolate<3>(hit, x, i));
  const Silhouette<float> edge = mesh.sample_silhouette(V(), Vec2<F>());
  are<V>(edge.point, edge.normal, mesh.sample_silhouette(V(), Vec2<F>(), Seams::include).point);
  are<F>(edge.weight, edge.hit.t, mesh.edge_gradients(x, V(), V()), mesh.vertex_normals(),
         mesh.laplacian(x), mesh.smooth(x, 10));
  are<Seams>(Seams::skip);

  Optimizer optimizer(context, Method::sgd), owned{Handle()};
  const Parameter<float> parameter = optimizer.add(x, 0.1);
  parameter.set_value(parameter.value());
  optimizer.step(optimizer.variables(), x), optimizer.descend(x), optimizer.descend(x, x);
  are<Method>(owned.method(), Method::adam, Method::adamw, Method::rmsprop);
  are<Setting>(Setting::lower, Setting::upper, Setting::weight_decay, Setting::momentum,
               Setting::beta1, Setting::beta2, Setting::epsilon, Setting::uniform, Setting::sparse);
  are<Parameter<float>::Moment>(parameter.moment(0), x);
  parameter.set_moment(0, x), parameter.take_rows(i), optimizer.take_rows(i);
  are<Parameter<float>>(optimizer.parameter<float>(0), parameter.set_bounds(0, 1),
                        parameter.set(Setting::rate, parameter.get(Setting::rate)));
  are<Optimizer>(Optimizer::from_bytes(context, optimizer.to_bytes()));

  MinimizeOptions options, newton = Solver::newton_cg;
  options.max_iterations = newton.max_iterations;
  const auto loss = [](const F& value) { return value; };
  const Minimum<F> found = minimize(loss, x);
  are<F>(found.parameters, minimize(loss, x, Solver::lbfgs).parameters);
  are<double>(found.loss, found.gradient_norm, minimize(loss, x, options).loss);
  are<Stop>(found.stop, Stop::gradient, Stop::loss, Stop::stalled, Stop::iterations);
  are<uint64_t>(texture.handle(), mesh.handle(), optimizer.handle(), optimizer.size(),
                optimizer.steps(), parameter.index(), found.iterations, found.evaluations);
}

void host_device(F x, VkDeviceCreateInfo& info, VkBuffer buffer, VkSemaphore semaphore,
                 std::mutex& mutex) {
  vulkan::Device device;
  device.device_info = &info;
  const vulkan::Feature feature = vulkan::features().at(0);
  are<std::string>(feature.name);
  are<bool>(feature.is_extension, feature.is_required);
  are<Owner>(vulkan::add_features(device, info), std::shared_ptr<const void>(),
             vulkan::add_features(device, info, vulkan::Features::required),
             vulkan::add_features(device, info, vulkan::Features::all));
  const Context context = vulkan::context(device);
  are<Context>(vulkan::context(device, ContextOptions()), vulkan::context(device, mutex, nullptr),
               vulkan::context(device, mutex, nullptr, ContextOptions()));
  are<vulkan::Device>(vulkan::describe(context));
  vulkan::QueueMutex queue(context);
  queue.lock(), queue.unlock();
  are<F>(vulkan::wrap<float>(context, buffer, 0, 1), vulkan::wrap<float>(context, buffer, 0, 1, Owner()));
  const vulkan::Buffer lent(x);
  are<uint64_t>(lent.handle(), lent.offset(), lent.bytes(), lent.address());
  vulkan::eval_into(x, lent.buffer(), 0, 4);
  vulkan::wait(context, semaphore, 1), vulkan::signal(context, semaphore, 2);
}

void host_commands(const Context& context, F x, VkImage handle, VkBuffer buffer,
                   VkCommandBuffer commands, const Imported<F(F)>& imported) {
  vulkan::Image image(handle, VK_FORMAT_R32_SFLOAT, 1, 1, VK_IMAGE_LAYOUT_GENERAL);
  image.final_layout = image.layout;
  are<F>(vulkan::read(context, image));
  vulkan::eval_into(x, image);
  const vulkan::Kinds kinds{{VK_FORMAT_R32_SFLOAT, vulkan::Kind::buffer(), vulkan::Kind::scalar()}, {}};
  are<std::vector<vulkan::Kind>>(kinds.inputs, kinds.outputs);
  are<std::uint32_t>(kinds.inputs[0].code);
  const vulkan::Prepared prepared = vulkan::prepare(context, kinds, [](const F& y) { return y; }, x);
  are<vulkan::Prepared>(vulkan::prepare(imported), vulkan::prepare(imported, kinds));
  prepared.record(commands, {image, buffer, 0.5}, {{buffer, 4, 16}, vulkan::Argument()});
  prepared.check();
  are<uint64_t>(prepared.handle(), prepared.dispatches());
  are<std::vector<Form>>(prepared.outputs());
  are<tuff_vulkan_argument>(vulkan::Argument(1).fields());
}
