"""Pretrained transformer encoders: loading one, cutting notes to fit it, and a vector for each note."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError, needs_extra
from nosos.runtime.progress import track

# The hub's libraries read these when they are imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"  # or a web service is asked to convert old weights

with needs_extra("neural", "A pretrained encoder"):
    import torch
    import transformers

    from nosos.runtime.networks import best_device

LONGEST_WINDOW = 512
BATCH_PIECES = 2048


class Window(NamedTuple):
    note: int
    pieces: list[int]  # without the marks that open and close an input


class Encoder:
    """A Hugging Face model, by name or folder. A piece is an entry of its vocabulary."""

    def __init__(self, name: str | Path) -> None:
        self.name = str(name)
        self.tokenizer, self.network = _load(self.name)
        self.device = best_device()
        self.network.to(self.device).eval()
        self.width: int = self.network.config.hidden_size
        marked = self.tokenizer("a", return_special_tokens_mask=True)
        own = [place for place, special in enumerate(marked.special_tokens_mask) if not special]
        self.opening: list[int] = marked.input_ids[: own[0]]
        self.closing: list[int] = marked.input_ids[own[-1] + 1 :]
        # RoBERTa numbers its positions from just past its padding piece.
        unused = getattr(getattr(self.network, "embeddings", None), "padding_idx", -1) + 1
        positions = getattr(self.network.config, "max_position_embeddings", LONGEST_WINDOW) - unused
        marks = len(self.opening) + len(self.closing)
        self.reach: int = min(positions, self.tokenizer.model_max_length) - marks  # the most that it can read
        self.capacity = min(self.reach, LONGEST_WINDOW - marks)

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        if not texts:
            return []
        encodable = [text.encode(errors="replace").decode() for text in texts]
        return list(self.tokenizer(encodable, add_special_tokens=False, verbose=False).input_ids)

    def windows(self, texts: Sequence[str], size: int | None = None, whole: bool = True) -> list[Window]:
        """Each note, or as much as is in `reach`, in even windows. A blank note has one empty window."""
        size = min(size or self.capacity, self.capacity)
        windows = []
        for note, every in enumerate(self.pieces(texts)):
            pieces = every if whole else every[: self.reach]
            count = max(1, -(-len(pieces) // size))
            cuts = [len(pieces) * cut // count for cut in range(count + 1)]
            windows += [Window(note, pieces[start:end]) for start, end in pairwise(cuts)]
        return windows

    def states(self, rows: Sequence[Sequence[int]], width: int = 1) -> tuple[torch.Tensor, torch.Tensor]:
        """The last layer for rows of pieces, each between its marks, and a mask that is false on padding."""
        marked = [[*self.opening, *row, *self.closing] for row in rows]
        lengths = torch.tensor([len(row) for row in marked], device=self.device)
        longest, padding = max(width, *map(len, marked)), self.tokenizer.pad_token_id or 0
        pieces = torch.tensor([row + [padding] * (longest - len(row)) for row in marked], device=self.device)
        mask = torch.arange(longest, device=self.device) < lengths[:, None]
        return self.network(input_ids=pieces, attention_mask=mask.long()).last_hidden_state, mask

    def embed(
        self, texts: Sequence[str], *, bf16: bool = False, exact: bool = False, whole: bool = True
    ) -> Array:
        """The mean state over each note, at unit length. `bf16` is faster, and good to 2 digits.

        A batch's shape changes the last bits. With `exact`, a window's length alone sets that shape.
        """
        windows = self.windows(texts, whole=whole)
        lengths = [len(window.pieces) for window in windows]
        batches = (
            self._fixed_batches(lengths) if exact else ((rows, 0, 1) for rows in batches_by_length(lengths))
        )
        totals = np.zeros((len(windows), self.width))
        for batch, height, width in track(list(batches), "Encoding notes"):
            with torch.inference_mode(), self.autocast(bf16):
                states, mask = self.states(
                    [windows[row].pieces for row in batch] + [[]] * (height - len(batch)), width
                )
                totals[batch] = (
                    states.float().masked_fill(~mask[..., None], 0).sum(1)[: len(batch)].cpu().numpy()
                )
        sums = np.zeros((len(texts), self.width))
        np.add.at(sums, [window.note for window in windows], totals)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12), np.float32)

    def _fixed_batches(self, lengths: Sequence[int]) -> Iterator[tuple[list[int], int, int]]:
        """Row numbers, and the height and width to pad them to."""
        marks = len(self.opening) + len(self.closing)
        widths = np.minimum((np.array(lengths) + marks) // 16 * 16 + 16, self.capacity + marks)
        for width in np.unique(widths).tolist():
            rows, height = np.flatnonzero(widths == width).tolist(), BATCH_PIECES // 2 // width
            for first in range(0, len(rows), height):
                yield rows[first : first + height], height, width

    def autocast(self, bf16: bool = True) -> torch.autocast:
        """Compute in bfloat16 where the hardware has it. Emulated, it is slower than float32."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=bf16 and _has_bf16(self.device))

    def save(self, folder: Path) -> None:
        self.tokenizer.save_pretrained(folder)
        self.network.save_pretrained(folder)


def batches_by_length(lengths: Sequence[float], pieces: int = BATCH_PIECES) -> Iterator[list[int]]:
    """Row numbers in batches of like length, each about `pieces` in size once padded."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * (lengths[row] + 2) > pieces:
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _load(name: str) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    # What is on this computer is used without a word to the network.
    is_path = Path(name).exists() or name.startswith((".", "/"))
    for local in (True,) if is_path else (True, False):
        try:
            return _from_pretrained(name, local_files_only=local, trust_remote_code=False)
        except Exception as error:  # each library that reads a part of the folder has errors of its own
            cause = error
    reason = str(cause).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
    if is_path and not Path(name).is_dir():
        reason = "there is no such folder"
    raise NososError(
        f"Cannot load the encoder {name}: {reason}. Give a Hugging Face model's name, such as "
        "google-bert/bert-base-chinese, or a folder that holds one."
    ) from cause


def _from_pretrained(name: str, **source: Any) -> tuple[Any, Any]:
    # Safetensors weights are preferred. Older ones are read by PyTorch's loader that runs no code.
    network, report = transformers.AutoModel.from_pretrained(
        name, dtype=torch.float32, weights_only=True, output_loading_info=True, **source
    )
    if any("pooler" not in key for key in report["missing_keys"]):
        raise ValueError("some of its weights are missing")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, split_special_tokens=True, **source)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("it has no vocabulary")
    if network.config.is_encoder_decoder:
        raise ValueError("it has a decoder too")
    return tokenizer, network
