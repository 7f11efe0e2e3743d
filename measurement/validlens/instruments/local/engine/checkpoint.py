"""Finds a model's files, pins their revision, and reads what can be known without the weights."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

from validlens.errors import InstrumentError, require
from validlens.spec import fingerprint

ModelKind = Literal["causal", "seq2seq", "masked", "classifier"]

_MODEL_FILES = {".safetensors", ".bin", ".json", ".txt", ".model", ".jinja"}
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory")
_UNLIMITED = 10**9  # Tokenizers without a limit report 1e30.
_POSITIONS_START_AFTER_PADDING = {"camembert", "data2vec-text", "longformer", "mpnet", "roberta", "xlm-roberta"}


@dataclass(frozen=True)
class Checkpoint:
    """One revision of a model.

    Attributes:
        id: Its name on the Hugging Face hub, or its folder.
        revision: The commit, or a digest of the folder's files.
        config: Its `config.json`.
    """

    id: str
    revision: str
    config: dict[str, Any] = field(compare=False, repr=False)

    @property
    def kind(self) -> ModelKind:
        """What the model's output layer predicts."""
        names = " ".join(self.config.get("architectures") or ())
        if "ForSequenceClassification" in names:
            return "classifier"
        if self.config.get("is_encoder_decoder"):
            return "seq2seq"
        if "ForMaskedLM" in names:
            return "masked"
        if "ForCausalLM" in names or "LMHeadModel" in names:
            return "causal"
        require("transformers", extra="local")
        from transformers.models.auto import modeling_auto as auto

        if self.config.get("model_type") in auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES:
            return "masked"
        if self.config.get("model_type") in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES:
            return "causal"
        raise InstrumentError(f"{self.id} is neither a language model nor a text classifier that transformers knows.")

    def load(self, auto_class: str, **options: Any) -> Any:
        """Return what a transformers auto class makes of this revision. A model's own code is never run."""
        transformers = require("transformers", extra="local")
        if not Path(self.id).is_dir():
            options["revision"] = self.revision
        try:
            with quiet():
                return getattr(transformers, auto_class).from_pretrained(self.id, trust_remote_code=False, **options)
        except Exception as error:  # A damaged file raises the types of whichever library reads it.
            if is_out_of_memory(error):
                raise out_of_memory(self.id) from None
            raise InstrumentError(f"Could not load {self.id}: {_first_line(error)}") from error

    def tokenizer(self) -> Any:
        """Return the tokenizer. The latest one stays loaded."""
        return _tokenizer(self)

    def window(self, tokenizer: Any, asked: int | None) -> int:
        """Return the most tokens to read at once: the number asked for, or else what the model was built for."""
        config = self.config.get("text_config") or self.config
        names = ("max_position_embeddings", "n_positions", "max_seq_len")
        positions: int = next((config[name] for name in names if (config.get(name) or 0) > 0), _UNLIMITED)
        if config.get("model_type") in _POSITIONS_START_AFTER_PADDING:
            positions -= config.get("pad_token_id", 1) + 1
        relative = self.kind == "seq2seq" and "max_position_embeddings" not in config  # T5 can read past its training.
        if asked and asked > positions and not relative:
            raise InstrumentError(f"{self.id} has {positions:,} positions, so its window cannot be {asked:,}.")
        return asked or min(positions, int(tokenizer.model_max_length))


def find(id: str, revision: str | None) -> Checkpoint:
    """Return the checkpoint that a name and an optional branch, tag or commit stand for."""
    folder = Path(id)
    if not folder.is_dir():
        file = _hub_config(id, revision)
        return Checkpoint(id, file.parent.name, _read_config(file))
    config = _read_config(folder / "config.json")
    files = sorted(file for file in folder.iterdir() if file.suffix in _MODEL_FILES and file.is_file())
    digest = fingerprint([(f.name, _digest(f.resolve(), f.stat().st_size, f.stat().st_mtime_ns)) for f in files])
    if revision not in (None, digest):
        raise InstrumentError(f"The files in {id} are not those of revision {revision}. Their revision is {digest}.")
    return Checkpoint(id, digest, config)


def is_out_of_memory(error: Exception) -> bool:
    """Return whether torch ran out of memory. Only for CUDA does it raise a type of its own."""
    return isinstance(error, RuntimeError) and any(sign in str(error) for sign in _OUT_OF_MEMORY)


def out_of_memory(id: str) -> InstrumentError:
    """Return the error for a model that does not fit its device."""
    return InstrumentError(
        f"{id} needs more memory than the device has. Try dtype='bfloat16', a shorter window, or the device 'auto', "
        "which spreads a model over every GPU and then the CPU."
    )


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back transformers' advice and its loading bars. The hub's download bars still show."""
    logging = require("transformers", extra="local").logging
    level = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **{**options, "disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(level)
        logging.set_tqdm_hook(hook)


@lru_cache(maxsize=1)
def _tokenizer(checkpoint: Checkpoint) -> Any:
    return checkpoint.load("AutoTokenizer")


@cache  # A branch names one commit for the life of the process, so a run cannot straddle two.
def _hub_config(id: str, revision: str | None) -> Path:
    hub = require("huggingface_hub", extra="local")
    try:
        return Path(hub.hf_hub_download(id, "config.json", revision=revision))
    except Exception as error:  # The hub client raises its HTTP library's types as well as its own.
        at = f" at revision {revision!r}" if revision else ""
        raise InstrumentError(
            f"The model {id!r}{at} is not a folder here, and could not be fetched from the Hugging Face hub "
            f"({_first_line(error)}). Check the name and the connection; a gated model also needs HF_TOKEN."
        ) from error


def _read_config(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InstrumentError(
            f"{file.parent} is not a Hugging Face model: its config.json cannot be read ({error})."
        ) from error


@cache
def _digest(file: Path, _size: int, _modified: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
