"""Choose the size and shape of the batches from the corpus and the devices."""

import dataclasses
import math
from typing import NamedTuple

import jax

from cate_jax.config import Config
from topic_core.arrays.shapes import bucket

GROUP_BLOCKS = 4
SHARED_NEGATIVES = 32
STRETCH = 128
_BLOCK = 32  # XLA's CPU products are fastest at 32 x 32 and 128 x 32
_PIECE_TOKENS = 4096  # what a CPU's cache holds of a batch at a time
_STEPS_PER_PASS = 24


@dataclasses.dataclass(frozen=True)
class Layout:
    """The shapes of the batches, rounded up so that similar corpora share a compiled program.

    A batch reads `stretches` runs of `STRETCH` tokens. The tokens that subsampling keeps are packed
    into blocks of `block` tokens, and `GROUP_BLOCKS` blocks make a group. Each group has room for
    `slots` documents.
    """

    stretches: int
    groups: int
    pieces: int  # parts of a batch whose gradients are computed apart
    block: int
    slots: int


class Extent(NamedTuple):
    """How much of a padded `Layout` a corpus fills. Changing these causes no recompilation."""

    steps: int  # in one pass over the stream
    stretches: int
    groups: int


def plan_batches(
    tokens: int, kept_share: float, documents: float, config: Config, devices: int = 1
) -> tuple[Layout, Extent]:
    """Plan for a stream of `tokens`, of which subsampling keeps a share."""
    on_cpu, kept = jax.default_backend() == "cpu", tokens * kept_share
    # Stay 2% under a power of two, so that the safety margin added to `groups` below does not round
    # the largest batch up to the next shape.
    largest = 0.98 * (2**16 if on_cpu else min(2**18 * devices, 2**20))
    size = config.batch_size or min(max(kept / _STEPS_PER_PASS, 512), largest)
    stretches = math.ceil(tokens / (math.ceil(kept / size - 1e-6) * STRETCH))
    block = max(_BLOCK, 2 ** math.ceil(math.log2(4 * config.window)))
    group = GROUP_BLOCKS * block
    expected = stretches * STRETCH * kept_share
    groups = math.ceil(min(expected + 3 * math.sqrt(expected), stretches * STRETCH) / group)

    share = bucket(math.ceil(groups / devices))
    piece = math.gcd(share, max(_PIECE_TOKENS // group, 1)) if on_cpu else share
    # Estimate the document slots that a group needs. A new one may start with each document,
    # stretch or block.
    runs = group * (documents + tokens / STRETCH) / kept + GROUP_BLOCKS
    layout = Layout(
        stretches=bucket(stretches),
        groups=share * devices,
        pieces=share * devices // piece,
        block=block,
        slots=min(16 * math.ceil((runs + 2 * math.sqrt(runs)) / 16), group),
    )
    return layout, Extent(math.ceil(tokens / (stretches * STRETCH)), stretches, groups)
