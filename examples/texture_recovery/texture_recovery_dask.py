"""The texture recovery, with its views shared among the workers of a Dask cluster."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from distributed import Client

import square_scene as scene
import texture_recovery
import tuff


@dataclass
class Shard:
    """Some of the views and their images, which stay on a worker."""

    views: scene.Views
    reference: tuff.Vector


def make_shard(truth: scene.Material, first: int, stride: int) -> Shard:
    views = scene.make_views(truth.albedo.context, first, stride)
    shard = Shard(views, scene.render(truth, views))
    tuff.eval(shard)
    return shard


def loss_and_gradient(shard: Shard, material: scene.Material) -> list[tuff.Array]:
    loss = scene.image_loss(scene.render(material, shard.views), shard.reference)
    # Nobody differentiates these again, so their history need not travel.
    results = [tuff.detach(array) for array in (loss, *tuff.grad(loss, material))]
    tuff.eval(results)
    return results


def descend(client: Any, optimizer: tuff.optim.Optimizer, truth: scene.Material) -> Iterator[float]:
    count = min(len(client.nthreads()), scene.VIEW_COUNT)
    shards = [client.submit(make_shard, truth, first, count, pure=False) for first in range(count)]
    while True:
        material = optimizer.parameters
        tasks = [client.submit(loss_and_gradient, shard, material, pure=False) for shard in shards]
        loss, *gradient = (sum(shares) for shares in zip(*client.gather(tasks), strict=True))
        optimizer.step(gradient)
        yield float(loss)


if __name__ == "__main__":
    parser = texture_recovery.make_parser(__doc__)
    parser.add_argument("--workers", type=int, default=2, help="processes in the local cluster")
    options = parser.parse_args()
    with Client(
        host="127.0.0.1", n_workers=options.workers, threads_per_worker=1, dashboard_address=None
    ) as cluster:
        texture_recovery.run(options, partial(descend, cluster))
