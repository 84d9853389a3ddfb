"""The mean and standard deviation of each colour over a data set, on a Dask cluster.

Only accumulators travel between the workers, a few hundred bytes each.
"""

import axisfold
import numpy as np
from dask.distributed import Client, LocalCluster
from numpy.typing import NDArray

SHARDS = range(8)


def load_images(shard: int) -> list[NDArray[np.uint8]]:
    """Stands in for reading a folder of images of any size."""
    rng = np.random.default_rng(shard)
    sizes = rng.integers(32, 128, (10, 2))
    return [rng.integers(0, [256, 200, 90], (h, w, 3), np.uint8) for h, w in sizes]


def summarize(shard: int) -> axisfold.Accumulator:
    statistics = axisfold.Accumulator("mean_std", axis=(0, 1))
    for image in load_images(shard):
        statistics.update(image)
    return statistics


def merge(parts: list[axisfold.Accumulator]) -> axisfold.Accumulator:
    whole = axisfold.Accumulator("mean_std", axis=(0, 1))
    for part in parts:
        whole.merge(part)
    return whole


def main() -> None:
    cluster = LocalCluster(
        n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as client:
        mean, std = (
            client.submit(merge, client.map(summarize, SHARDS)).result().finish()
        )

    images = [image for shard in SHARDS for image in load_images(shard)]
    pixels = np.concatenate([image.reshape(-1, 3) for image in images])
    np.testing.assert_allclose([mean, std], [pixels.mean(0), pixels.std(0)], rtol=1e-10)
    print(f"mean {mean}\nstd  {std}")


if __name__ == "__main__":
    main()
