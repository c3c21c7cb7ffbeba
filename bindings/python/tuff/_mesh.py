"""Triangle meshes, and rays against them."""

import ctypes
import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _abi as abi
from ._array import Array, ArrayLike, arrays_within, convert, failure_of, handles, results, wrap
from ._context import Context
from ._dtypes import uint32
from ._errors import ShapeError, check
from ._operands import as_float, as_mask, context_for, in_type
from ._value import Owner
from ._vectors import Vector

NO_FACE = abi.TUFF_NO_FACE

_Points: TypeAlias = "ArrayLike | Vector"


class Hit(NamedTuple):
    """Where rays meet a mesh: at `origin + t * direction`, on `face`, whose corners have the
    weights `1 - u - v`, `u` and `v`. A miss is not `valid`, and has an infinite `t`, `NO_FACE`,
    and 0 for `u` and `v`.
    """

    t: Array
    face: Array
    u: Array
    v: Array
    valid: Array


class Silhouette(NamedTuple):
    """Points on silhouette edges. `point` moves with the vertices. `normal` is at right angles to
    the edge and the line of sight, and points away from the edge's faces. `weight` is the
    reciprocal of the point's density for each radian. `hit` is the point on one of those faces,
    with its distance as `t`. Where none was found, `hit` is a miss and the rest are 0.
    """

    point: Vector
    normal: Vector
    weight: Array
    hit: Hit


def _table(context: Context, rows: Any, usual: type[np.generic]) -> Array:
    """Rows of three. Narrow types widen to the `usual` one, which an empty list takes too."""
    if isinstance(rows, list | tuple) and not rows:
        rows = np.empty((0, 3), usual)
    elif isinstance(rows, np.ndarray) and rows.dtype.kind == "f" and rows.itemsize > 8:
        rows = rows.astype(np.float64)
    table = convert(context, rows)
    is_narrow = table.dtype.kind in "iuf" and table.dtype.itemsize < 4
    return table.astype(np.promote_types(table.dtype, usual)) if is_narrow else table


class Mesh(Owner):
    """Triangles, and a tree over them. A reset keeps it.

    `vertices` has the shape (vertices, 3), and `faces` is (faces, 3) indices of them. Rays take the
    type of the vertices, and so do their hits. Points and directions are arrays whose last axis
    has size 3, or `Vector`s; a tuple of three Tuff arrays counts as a `Vector`.
    """

    def __init__(self, vertices: ArrayLike, faces: ArrayLike) -> None:
        self._context = context = context_for(vertices, faces)
        points = as_float(_table(context, vertices, np.float32))
        indices = _table(context, faces, np.int32)
        self._dtype = points.dtype
        self._handle = abi.tuff_mesh_create(points._handle, indices._handle)
        if not self._handle:
            raise failure_of([points, indices])

    def __repr__(self) -> str:
        return f"<tuff.Mesh of {len(self.vertices)} vertices and {len(self.faces)} faces>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Mesh, (self.vertices, self.faces)

    @property
    def vertices(self) -> Array:
        """The vertices. Setting others of the same shape refits the tree, on the device."""
        return wrap(self._context, abi.tuff_mesh_vertices(self._handle))

    @vertices.setter
    def vertices(self, vertices: ArrayLike) -> None:
        array = in_type(self._context, vertices, self._dtype)
        check(abi.tuff_mesh_set_vertices(self._handle, array._handle))

    @property
    def faces(self) -> Array:
        """The faces, as uint32."""
        return wrap(self._context, abi.tuff_mesh_faces(self._handle))

    def _components(self, points: _Points, name: str, count: int = 3) -> list[Array]:
        parts: Any = points
        is_struct = isinstance(points, tuple) and any(True for _ in arrays_within(points))
        if not isinstance(points, Vector) and not is_struct:
            array = convert(self._context, points, self._dtype)
            if array.shape[-1:] != (count,):
                raise ShapeError(f"{name} have the shape (..., {count}), not {array.shape}")
            parts = Vector.from_array(array)
        if len(parts) != count:
            raise ShapeError(f"{name} have {count} components, not {len(parts)}")
        return [convert(self._context, part, self._dtype) for part in parts]

    def _rays(self, origins: _Points, directions: _Points, *rest: ArrayLike) -> list[Array]:
        *limits, mask = rest
        return [
            *self._components(origins, "origins"),
            *self._components(directions, "directions"),
            *(convert(self._context, limit, self._dtype) for limit in limits),
            as_mask(self._context, mask),
        ]

    def _arguments(self, rays: list[Array]) -> tuple[Any, ...]:
        return self._handle, handles(rays[:3]), handles(rays[3:6]), *(x._handle for x in rays[6:])

    def _result(self, handle: int, *operands: Array) -> Array:
        if handle:
            return wrap(self._context, handle)
        raise failure_of([self, *operands])

    def _floats(self, values: _Points) -> Array:
        values = values.to_array() if isinstance(values, Vector) else values
        return as_float(convert(self._context, values))

    def intersect(
        self,
        origins: _Points,
        directions: _Points,
        *,
        t_min: ArrayLike = 0,
        t_max: ArrayLike = math.inf,
        mask: ArrayLike = True,
    ) -> Hit:
        """The first hit of each ray with t from `t_min` to `t_max`, both included.

        Directions need not have length 1. It works in bodies. `t`, `u` and `v` have derivatives for
        the rays and the vertices; which face is hit has none.
        """
        rays = self._rays(origins, directions, t_min, t_max, mask)

        def trace(out: Any) -> int:
            hit = ctypes.cast(out, ctypes.POINTER(abi.tuff_hit))
            return abi.tuff_mesh_intersect(*self._arguments(rays), hit)  # type: ignore[call-arg]

        return Hit(*results(self._context, len(Hit._fields), trace, [self, *rays]))

    def occluded(
        self,
        origins: _Points,
        directions: _Points,
        *,
        t_min: ArrayLike = 0,
        t_max: ArrayLike = math.inf,
        mask: ArrayLike = True,
    ) -> Array:
        """The `valid` of `intersect` alone, which is quicker to find."""
        rays = self._rays(origins, directions, t_min, t_max, mask)
        return self._result(abi.tuff_mesh_occluded(*self._arguments(rays)), *rays)

    def interpolate(self, hit: Hit, values: ArrayLike, corners: ArrayLike | None = None) -> Any:
        """An attribute at each hit's `face`, `u` and `v`, and 0 for a miss.

        `values` has a row for each vertex, unless `corners`, in the shape of the faces, names its
        rows. The result is a `Vector` of its columns, or an array if it has one axis.
        """
        table = convert(self._context, values, self._dtype)
        index = [] if corners is None else [_table(self._context, corners, np.int32)]
        weights = [convert(self._context, weight, self._dtype) for weight in (hit.u, hit.v)]
        operands = [table, *index, in_type(self._context, hit.face, uint32), *weights]
        function: Any = abi.tuff_mesh_interpolate_indexed if index else abi.tuff_mesh_interpolate
        channels = table.shape[1] if table.ndim > 1 else 1

        def blend(out: Any) -> Any:
            return function(self._handle, *(x._handle for x in operands), out, channels)

        blended = results(self._context, channels, blend, [self, *operands])
        return Vector(*blended) if table.ndim > 1 else blended[0]

    def normal(self, face: ArrayLike) -> Vector:
        """Each face's unit normal, on the side from which its corners run anticlockwise.

        It is 0 for `NO_FACE`, and for a face without area.
        """
        faces = in_type(self._context, face, uint32)

        def compute(out: Any) -> int:
            return abi.tuff_mesh_normal(self._handle, faces._handle, out)

        return Vector(*results(self._context, 3, compute, [self, faces]))

    def edge_gradients(self, image: _Points, origins: _Points, directions: _Points) -> Array:
        """The same image, whose derivatives also have the motion of its edges.

        `image` is (..., height, width, channels), and the rays that made it broadcast to
        (..., height, width, 3). Silhouettes, intersections and creases move with the vertices and
        the rays.
        """
        colours = self._floats(image)
        start, way = (
            self._components(origins, "origins"),
            self._components(directions, "directions"),
        )
        handle = abi.tuff_mesh_edge_gradients(
            self._handle, colours._handle, handles(start), handles(way)
        )
        return self._result(handle, colours, *start, *way)

    def sample_silhouette(
        self, viewpoints: _Points, random: _Points, *, seams: bool = False
    ) -> Silhouette:
        """Draws a point on the edges that are silhouettes from each viewpoint, hidden or not.

        `random` is pairs of uniform numbers from 0 to 1, as (..., 2) or a `Vector`. The mean of
        `weight * f(point)` is the integral of f over the angle that the silhouettes span. With
        `seams`, edges also count where faces meet that do not share their vertices. It works in
        bodies.
        """
        eye = self._components(viewpoints, "viewpoints")
        pair = self._components(random, "random numbers", 2)

        def draw(out: Any) -> int:
            found = ctypes.cast(out, ctypes.POINTER(abi.tuff_silhouette))
            arguments = self._handle, handles(eye), handles(pair), bool(seams), found
            return abi.tuff_mesh_sample_silhouette(*arguments)

        parts = results(self._context, 7 + len(Hit._fields), draw, [self, *eye, *pair])
        return Silhouette(Vector(*parts[:3]), Vector(*parts[3:6]), parts[6], Hit(*parts[7:]))

    def vertex_normals(self) -> Array:
        """Each vertex's unit normal: the mean of its faces' normals, weighted by their areas."""
        return self._result(abi.tuff_mesh_vertex_normals(self._handle))

    def laplacian(self, values: _Points) -> Array:
        """For a row for each vertex: the sum of its differences from its neighbours' rows."""
        rows = self._floats(values)
        return self._result(abi.tuff_mesh_laplacian(self._handle, rows._handle), rows)

    def smooth(self, values: _Points, weight: ArrayLike) -> Array:
        """The x for which `x + weight * laplacian(x)` is `values`.

        For "Large Steps", optimise `values` and take x for the vertices.
        """
        rows = self._floats(values)
        scalar = convert(self._context, weight, rows.dtype)
        handle = abi.tuff_mesh_smooth(self._handle, rows._handle, scalar._handle)
        return self._result(handle, rows, scalar)
