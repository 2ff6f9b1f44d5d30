"""Turn texts into unit vectors with a pretrained transformer."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from jaxtyping import Float

from topic_core.arrays.shapes import pad_to
from topic_core.arrays.vectors import unit_rows
from topic_core.encoder.hub import Source, find_files
from topic_core.encoder.network import transform
from topic_core.encoder.packing import PackedRows, pack
from topic_core.encoder.pooling import pool
from topic_core.encoder.weights import Checkpoint, read_checkpoint
from topic_core.errors import InputError
from topic_core.forks import require_working_jax
from topic_core.storage.checksums import checksum

_PIECE_TOKENS = 128  # what most sentence encoders were trained on
_SLOTS = 40  # texts in a row, at most
_CPU_ROWS, _ACCELERATOR_ROWS = 8, 256  # rows in a batch; on a CPU it must fit in the cache
_TEXTS_AT_ONCE = 8192


class SentenceEncoder:
    """A sentence-transformers model. `load_encoder` makes one."""

    def __init__(self, checkpoint: Checkpoint, source: Source) -> None:
        self.source = source
        self.checkpoint = checkpoint._replace(parameters=jax.device_put(checkpoint.parameters))
        self.piece_tokens = min(checkpoint.most_tokens, _PIECE_TOKENS)

    def __repr__(self) -> str:
        return f"SentenceEncoder({self.source})"

    def encode(self, texts: Sequence[str]) -> Float[np.ndarray, "text dim"]:
        """Return a unit vector for each document.

        One over `piece_tokens` long is read in pieces, whose vectors are averaged by length.
        """
        return self._encode(texts, self.checkpoint.document_prompt)

    def encode_query(self, texts: Sequence[str]) -> Float[np.ndarray, "text dim"]:
        """`encode` with the model's prompt for queries, which is how names are read."""
        return self._encode(texts, self.checkpoint.query_prompt)

    def _encode(self, texts: Sequence[str], prompt: str) -> np.ndarray:
        require_working_jax()
        if isinstance(texts, str):
            raise InputError("encode takes a list of strings. Put a single text in a list.")
        if not len(texts):
            return self._encode([""], prompt)[:0]
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        return np.concatenate([self._read(texts[at : at + starts.step], prompt) for at in starts])

    def _read(self, texts: Sequence[str], prompt: str) -> np.ndarray:
        pieces, firsts = self._pieces(texts, prompt)
        unpooled = 0 if self.checkpoint.pools_prompt or not prompt else len(self._frame(prompt)[0])
        rows = pack(pieces, self.piece_tokens, _SLOTS)
        vectors = self._run(rows, unpooled)[np.argsort(rows.owners[rows.owners >= 0])]
        for projection in self.checkpoint.projections:
            vectors = projection(vectors)
        sizes = np.array([len(piece) for piece in pieces], np.float32)
        return unit_rows(np.add.reduceat(unit_rows(vectors) * sizes[:, None], firsts))

    def _frame(self, prompt: str) -> tuple[list[int], list[int]]:
        """Return the tokens that go before a piece, the prompt's among them, and after it."""
        marked = self.checkpoint.tokenizer.encode("a")
        inside = np.flatnonzero(np.equal(marked.special_tokens_mask, 0))
        (spoken,) = self._tokenise([prompt.rstrip()])
        return marked.ids[: inside[0]] + spoken, marked.ids[inside[-1] + 1 :]

    def _tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        texts = [text.lower() if self.checkpoint.lowercase else text for text in texts]
        encodings = self.checkpoint.tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def _pieces(self, texts: Sequence[str], prompt: str) -> tuple[list[list[int]], list[int]]:
        """Return the pieces of all texts, and the index of each text's first piece."""
        before, after = self._frame(prompt)
        room, spoken = (
            self.piece_tokens - len(before) - len(after),
            len(before) - len(self._frame("")[0]),
        )
        pieces: list[list[int]] = []
        firsts = []
        for tokens in self._tokenise([prompt + text.strip() for text in texts]):
            firsts.append(len(pieces))
            for start in range(spoken, max(len(tokens), spoken + 1), room):
                pieces.append(before + tokens[start : start + room] + after)
        return pieces, firsts

    def _run(self, rows: PackedRows, unpooled: int) -> Float[np.ndarray, "text dim"]:
        """Return the vectors of the filled slots, in order."""
        model, on_cpu = self.checkpoint, jax.default_backend() == "cpu"
        size = _ACCELERATOR_ROWS if not on_cpu else _CPU_ROWS if len(rows.tokens) > 1 else 1

        def run(batch: Any) -> np.ndarray:
            tokens = model.embeddings[batch.tokens].astype(np.float32, copy=False)
            places = (batch.positions, batch.slots)
            hidden = transform(model.parameters, tokens, *places, model.architecture)
            counted = (batch.slots >= 0) & (batch.positions >= unpooled)
            pooled = pool(hidden, batch.slots, counted, _SLOTS, model.poolings)
            return np.asarray(pooled)[batch.owners >= 0]

        batches = _batches(rows, size)
        first = run(next(batches))  # compiles
        with ThreadPoolExecutor(2) as threads:  # one prepares a batch while the other's runs
            return np.concatenate([first, *threads.map(run, batches)])


def _batches(rows: PackedRows, size: int) -> Iterator[PackedRows]:
    for start in range(0, len(rows.tokens), size):
        yield PackedRows._make(
            pad_to(table[start : start + size], (size, table.shape[1]), blank)
            for table, blank in zip(rows, (0, 0, -1, -1), strict=True)
        )


def load_encoder(
    name: str | os.PathLike[str], *, precision: str = "bfloat16", progress: bool = True
) -> SentenceEncoder:
    """Load a model from a folder, or by its name on Hugging Face, with `@revision` if wanted.

    Args:
        name: As in `sentence-transformers/all-MiniLM-L6-v2`. It is downloaded once.
        precision: The type of the operands of the large products, `bfloat16` or `float32`.
        progress: Whether a download shows a progress bar on stderr.
    """
    if precision not in ("bfloat16", "float32"):
        raise InputError(f"precision must be bfloat16 or float32, not {precision!r}.")
    folder, source = find_files(os.fspath(name), progress)
    try:
        checkpoint = read_checkpoint(folder, precision)
    except Exception as error:  # tokenizers and safetensors raise plain exceptions
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(
            f"Cannot use the encoder {source}: {reason}. It must be a sentence-transformers model "
            "of the BERT family, with config.json, tokenizer.json and model.safetensors."
        ) from error
    weights = " ".join(map(checksum, sorted(folder.rglob("model.safetensors"))))
    return SentenceEncoder(checkpoint, source._replace(weights=weights))
