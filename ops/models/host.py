"""The process in which a user's model runs. slidemill starts it, and talks to it through descriptor 3.

A message is a size, as 8 bytes, and then that many bytes. A request is two messages: JSON, and pixels. Its answer
is one, which begins with "+" and holds the result, or begins with "-" and tells what went wrong.
"""

from __future__ import annotations

import sys

del sys.path[0]  # No file in the working folder may stand in for one of Python's own.

import ast
import hashlib
import importlib
import importlib.machinery
import importlib.util
import itertools
import json
import mmap
import os
import re
import select
import signal
import struct
import threading
import traceback
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

CONNECTION = 3
MOST_MAPS = 64
Request = dict[str, Any]


class Mistake(Exception):
    """Its text says all, so it needs no traceback."""


def find_source(module: str, folders: list[str] | None) -> Path | None:
    """The module's file. Unlike importlib.util.find_spec, this runs no code of the packages around it."""
    spec: Any = None
    for part in module.split("."):
        finders: list[Any] = [importlib.machinery.PathFinder] if folders is not None else sys.meta_path
        spec = next(filter(None, (finder.find_spec(part, folders) for finder in finders)), None)
        if spec is None:
            return None
        folders = list(spec.submodule_search_locations or [])
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


def imported_files(file: Path, source: bytes, folders: list[str]) -> list[Path]:
    """Those of the modules that the source imports which lie in one of the folders, or in its own package."""
    found = []
    for node in ast.walk(ast.parse(source, str(file))):
        if isinstance(node, ast.Import):
            found += [find_source(alias.name, folders) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = [str(file.parents[node.level - 1])] if node.level else folders
            names = [".".join(filter(None, [node.module, alias.name])) for alias in node.names]
            found += [find_source(name, start) for name in [node.module, *names] if name]
    return [path for path in found if path]


def add_to_hash(path: Path, digest: Any) -> None:
    """A folder counts with all the visible files in it."""
    if path.is_dir():
        for inner in sorted(path.iterdir()):
            if not inner.name.startswith((".", "__pycache__")):
                digest.update(os.fsencode(inner.name))
                add_to_hash(inner, digest)
        return
    if not path.is_file():
        raise Mistake(f"there is no file {path}")
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            digest.update(piece)


def external_data(network: Path) -> list[Path]:
    """The files of weights that an ONNX file names. In Protobuf each is a pair of the key "location" and the name."""
    with network.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        names = set()
        for match in re.finditer(rb"\x0a\x08location\x12([\x00-\x7f]|[\x80-\xff].)", data, re.DOTALL):
            length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(match[1]))
            names.add(os.fsdecode(data[match.end() : match.end() + length]))
    return [network.parent / name for name in sorted(names) if (network.parent / name).is_file()]


def choose_providers(card: dict[str, str]) -> list[str]:
    """Those of onnxruntime for the rank's card. The process then sees no other card of NVIDIA's."""
    if card.get("maker") != "nvidia":
        return ["ROCMExecutionProvider", "MIGraphXExecutionProvider"] if card else []
    if re.fullmatch("[0-9a-f]{32}", card["id"]):
        halves = bytes.fromhex(card["id"])
        os.environ["CUDA_VISIBLE_DEVICES"] = f"GPU-{uuid.UUID(bytes=halves[7::-1] + halves[:7:-1])}"
    return ["CUDAExecutionProvider"]


class Function:
    """A function in a module of the user's."""

    def __init__(self, name: str, folders: list[str]) -> None:
        module, _, self.function = name.rpartition(":")
        self.home = folders[0]
        if module.endswith(".py"):
            path = Path(folders[0], module)
            module, folders = path.stem, [str(path.parent), *folders]
        if not all(word.isidentifier() for word in [*module.replace("-", "_").split("."), self.function]):
            raise Mistake("write the module, a colon and the function, such as my_module:segment")
        file = find_source(module, folders) or find_source(module, None)
        if file is None:
            raise Mistake(f"there is no {module}.py in {folders[0]}, and {sys.executable} has no such module")
        self.module, self.file, self.folders = module, file, folders

    def describe(self, request: Request) -> Request:
        digest = hashlib.sha256(self.function.encode())
        files = [self.file]
        for file in files:
            source = file.read_bytes()
            digest.update(source.replace(b"\r\n", b"\n"))
            if file.suffix == ".py":
                files += [one for one in dict.fromkeys(imported_files(file, source, self.folders)) if one not in files]
        for name in request["files"]:
            add_to_hash(Path(self.home, name), digest)
        return {"identity": digest.hexdigest()}

    def load(self, request: Request) -> Callable[[NDArray[Any], Request], Any]:
        if self.module in sys.modules and sys.modules[self.module].__file__ != str(self.file):
            raise Mistake(f"{self.module} is the name of one of Python's own modules; give {self.file} another")
        sys.path[:0] = self.folders
        function = getattr(importlib.import_module(self.module), self.function, None)
        if not callable(function):
            raise Mistake(f"{self.file} has no function named {self.function}")
        return lambda pixels, request: function(pixels, request["mpp"])


class Network:
    """A file in the ONNX format."""

    STRIDE = 32  # Networks that take any size mostly want a multiple of this.

    def __init__(self, name: str, folders: list[str]) -> None:
        self.file = Path(folders[0], name)
        if not self.file.is_file():
            raise Mistake(f"there is no file {self.file}")

    def open(self, request: Request, wanted: list[str]) -> None:
        try:
            import onnxruntime
        except ImportError as error:
            raise Mistake(f"{sys.executable} lacks a package ({error}); pip install onnxruntime") from error
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = request["threads"]
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
        try:
            self.session = onnxruntime.InferenceSession(str(self.file), options, [*providers, "CPUExecutionProvider"])
        except Exception as error:
            raise Mistake(f"onnxruntime cannot load it: {error}") from error
        self.session.disable_fallback()
        if wanted and self.session.get_providers()[0] not in wanted:
            cause = "could not start" if providers else "is not installed"
            print(f"warning: {self.file.name} runs on the CPU, since onnxruntime's {wanted[0]} {cause}", flush=True)
        inputs = self.session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4:
            raise Mistake(f"it must take one batch of images, but takes {[one.shape for one in inputs]}")
        self.input, self.output = inputs[0], self.session.get_outputs()[0]
        self.has_channels_last = self.input.shape[3] in (1, 3) and self.input.shape[1] not in (1, 3)
        sides = self.input.shape[1:3] if self.has_channels_last else self.input.shape[2:]
        self.size = sides if all(isinstance(side, int) for side in sides) else None

    def describe(self, request: Request) -> Request:
        digest = hashlib.sha256()
        self.open(request, [])
        for file in [self.file, *external_data(self.file)]:
            add_to_hash(file, digest)
        sizes = [size for size in self.output.shape[1:] if size != 1]
        length = sizes[0] if len(sizes) == 1 and isinstance(sizes[0], int) else 0
        return {"identity": digest.hexdigest(), "length": length}

    def load(self, request: Request) -> Callable[[NDArray[Any], Request], Any]:
        self.open(request, choose_providers(request["card"]))
        return self.run if request["makes"] == "embedding" else self.draw_maps

    def run(self, pixels: NDArray[Any], request: Request) -> Any:
        import numpy as np

        image = np.atleast_3d(pixels)
        if self.input.type != "tensor(uint8)":
            mean, std = (np.array(request[name], np.float32) for name in ("mean", "std"))
            image = (image.astype(np.float32) / np.float32(255) - mean) / std
            image = image.astype(np.float16 if self.input.type == "tensor(float16)" else np.float32)
        batch = np.ascontiguousarray(image if self.has_channels_last else image.transpose(2, 0, 1))[np.newaxis]
        return self.session.run([self.output.name], {self.input.name: batch})[0][0]

    def draw_maps(self, pixels: NDArray[Any], request: Request) -> NDArray[Any]:
        """A network of a fixed size slides over the pixels, and each position gives all but a rim of `reach`."""
        import numpy as np

        height, width = pixels.shape[:2]
        rim = request["reach"] if self.size else 0
        size = self.size or [-(-side // self.STRIDE) * self.STRIDE for side in (height, width)]
        down, across = (side - 2 * rim for side in size)
        if min(down, across) <= 0:
            raise Mistake(f"it takes {size[1]} x {size[0]} pixels, so reach must be less than half of that")
        padding = [(rim, rim + -height % down), (rim, rim + -width % across), (0, 0)]
        padded = np.pad(np.atleast_3d(pixels), padding, "symmetric")

        def maps_at(y: int, x: int) -> NDArray[Any]:
            maps = self.run(padded[y : y + size[0], x : x + size[1]], request)
            maps = np.atleast_3d(maps if self.has_channels_last or maps.ndim != 3 else maps.transpose(1, 2, 0))
            if list(maps.shape[:-1]) != list(size):
                raise Mistake(f"for {size[1]} x {size[0]} pixels it gave the shape {maps.shape}; is it an embedding?")
            return np.asarray(maps[rim : rim + down, rim : rim + across])

        rows = [np.hstack([maps_at(y, x) for x in range(0, width, across)]) for y in range(0, height, down)]
        return np.vstack(rows)[:height, :width]


class Encoder:
    """A model of timm, in a folder or on Hugging Face."""

    BATCH = 16  # A smaller batch is filled up, since a sum's rounding may depend on the batch's size.

    def __init__(self, name: str, folders: list[str]) -> None:
        if importlib.util.find_spec("timm") is None:
            raise Mistake(f"{sys.executable} lacks timm; pip install 'slidemill[embed]'")
        local = [folder for start in folders if (folder := Path(start, name)).is_dir()]
        self.is_local = bool(local)
        self.folder = local[0] if local else self.fetch(name)
        if not (self.folder / "config.json").is_file():
            raise Mistake(f"{self.folder} has no config.json; save the model with timm.models.save_for_hf")
        self.config = json.loads((self.folder / "config.json").read_bytes())
        if "architecture" not in self.config:
            raise Mistake("it is not a model of timm; call it from a function of your own, with the step `python`")

    @staticmethod
    def fetch(name: str) -> Path:
        """Rank 0 comes first, so the others find the files in the cache, as any later run does without a network."""
        from huggingface_hub import errors, hf_hub_download

        def download(file: str, is_cached: bool) -> Path:
            return Path(hf_hub_download(name.removeprefix("hf-hub:"), file, local_files_only=is_cached))

        failure: Exception | None = None
        for is_cached, weights in itertools.product([True, False], ["model.safetensors", "pytorch_model.bin"]):
            try:
                download("config.json", is_cached)
                return download(weights, is_cached).parent
            except errors.GatedRepoError as error:
                raise Mistake(
                    "it is gated; accept its terms on its page at Hugging Face, and run `hf auth login`"
                ) from error
            except (OSError, ValueError) as error:
                failure = error
        raise Mistake(
            f"there is no such folder, and it cannot be fetched from Hugging Face ({str(failure).splitlines()[0]}); "
            "check the name, and on a cluster run the command once where there is a network"
        )

    def describe(self, request: Request) -> Request:
        digest = hashlib.sha256()
        if self.is_local:
            add_to_hash(self.folder, digest)
        else:
            digest.update(self.folder.name.encode())  # which is the model's commit
        settings = self.config | self.config.get("pretrained_cfg", {})
        return {
            "identity": digest.hexdigest(),
            "length": settings.get("num_features", 0),
            "side": settings.get("input_size", [224])[-1],
            "mpp": settings.get("mpp"),
            "batch": self.BATCH,
        }

    def load(self, request: Request) -> Callable[[NDArray[Any], Request], Any]:
        has_card = bool(choose_providers(request["card"]))
        import timm
        import torch

        torch.set_num_threads(request["threads"])
        device = "cuda" if has_card and torch.cuda.is_available() else "cpu"
        torch.backends.cudnn.allow_tf32 = False
        model = timm.create_model(f"local-dir:{self.folder}", pretrained=True, num_classes=0).eval().to(device)
        settings = timm.data.resolve_model_data_config(model)
        mean, std = (torch.tensor(settings[name], device=device).view(3, 1, 1) for name in ("mean", "std"))

        def embed(pixels: NDArray[Any], request: Request) -> Any:
            side = pixels.shape[1]
            patches = torch.from_numpy(pixels).view(-1, side, side, 3)
            batch = torch.cat([patches, patches.new_zeros(self.BATCH - len(patches), side, side, 3)])
            with torch.inference_mode():
                return model((batch.to(device).permute(0, 3, 1, 2) / 255 - mean) / std)[: len(patches)]

        return embed


def as_numbers(result: Any) -> NDArray[Any]:
    import numpy as np

    if hasattr(result, "detach"):  # It is a tensor of PyTorch's, which may be on a GPU.
        result = result.detach().cpu()
    if result is None or isinstance(result, (tuple, dict, str)):  # noqa: UP038, for older Pythons
        raise Mistake(f"it returned {type(result).__name__}, and must return one array")
    array = np.asarray(result)
    if array.dtype.kind not in "buif":
        raise Mistake(f"it returned an array of {array.dtype}, and must return numbers")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise Mistake("it returned values that are not finite")
    return array


def encode_labels(labels: NDArray[Any], request: Request) -> bytes:
    """As runs: a row, a first column, the column after the last, and a label from 0."""
    import numpy as np

    if labels.dtype.kind == "b":
        raise Mistake("it returned a mask, and not labels; write `makes: mask`, and add the step `label`")
    if labels.min() < 0 or (labels.dtype.kind == "f" and (labels % 1).any()):
        raise Mistake("labels are whole numbers from 0, but it returned others; for probabilities write `makes: maps`")
    begins = np.ones(labels.shape, bool)
    begins[:, 1:] = labels[:, 1:] != labels[:, :-1]
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=labels.size)
    values = labels.ravel()[starts]
    is_object = values != 0
    y, x = np.divmod(starts[is_object], labels.shape[1])
    numbers = np.unique(values[is_object], return_inverse=True)[1]
    return np.column_stack([y, x, x + lengths[is_object], numbers]).astype("<i4").tobytes()


def encode_maps(maps: NDArray[Any], request: Request) -> bytes:
    """As one plane of bytes after the other, for the core alone."""
    import numpy as np

    x0, y0, x1, y1 = request["core"]
    maps = np.atleast_3d(maps)[y0:y1, x0:x1]
    if not 1 <= maps.shape[2] <= MOST_MAPS:
        raise Mistake(f"it returned {maps.shape[2]} maps, and the limit is {MOST_MAPS}")
    if request["activation"] == "sigmoid":
        maps = 0.5 + 0.5 * np.tanh(maps / 2)
    elif request["activation"] == "softmax":
        maps = np.exp(maps - maps.max(axis=2, keepdims=True))
        maps = maps / maps.sum(axis=2, keepdims=True)
    low, high = request.get("range", (0, 255) if maps.dtype == np.uint8 else (0, 1))
    if "range" not in request and (maps.min() < low - 0.001 or maps.max() > high + 0.001):
        raise Mistake(
            f"its maps go from {maps.min():.3g} to {maps.max():.3g}, and not from 0 to 1; "
            "give the step an `activation` or a `range`"
        )
    levels = np.rint((maps.astype(np.float32) - low) * (255 / (high - low))).clip(0, 255)
    return bytes(levels.astype(np.uint8).transpose(2, 0, 1).tobytes())


def encode(result: NDArray[Any], request: Request) -> bytes:
    makes, size = request["makes"], tuple(request["shape"][:2])
    if makes == "embedding":
        if result.size != request["length"] * (size[0] // size[1]):
            raise Mistake(f"it returned the shape {result.shape}, and must return {request['length']} numbers")
        return result.astype("<f8").tobytes()
    while result.ndim > 2 and result.shape[0] == 1 and result.shape[:2] != size:
        result = result[0]
    if result.shape[:2] != size or result.shape[2:] not in ((), (1,)) and (makes != "maps" or result.ndim > 3):
        more = ", with any maps as a third axis" if makes == "maps" else ""
        raise Mistake(f"it returned the shape {result.shape}, and must return {size}{more}")
    if makes == "labels":
        return encode_labels(result.reshape(size), request)
    if makes == "mask" and result.dtype.kind == "f" and (result % 1).any():
        raise Mistake("it returned fractions, and not a mask; write `makes: maps`, and add `channel` and `threshold`")
    return encode_maps(result != 0 if makes == "mask" else result, request)


class Host:
    def __init__(self) -> None:
        self.call: Callable[[NDArray[Any], Request], Any] | None = None

    def answer(self, request: Request, pixels: bytes) -> bytes:
        if self.call is None:
            kinds: dict[str, Any] = {"python": Function, "onnx": Network, "encoder": Encoder}
            model = kinds[request["kind"]](request["name"], request["folders"])
            description = model.describe(request)
            if "identity" not in request:
                return json.dumps(description).encode()
            if description["identity"] != request["identity"]:
                raise Mistake("it has changed during the run")
            self.call = model.load(request)
        import numpy as np

        image = np.frombuffer(pixels, np.uint8).reshape(request["shape"]).copy()
        return encode(as_numbers(self.call(image, request)), request)


def describe_error(error: BaseException) -> str:
    """The exception comes first, and then the traceback without the frames of this file."""
    if isinstance(error, Mistake):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    users = [frame for frame in frames if not frame.filename.startswith("<") and frame.filename != ast.__file__]
    cause = "".join(traceback.format_exception_only(type(error), error)).strip()
    return f"{cause}\nTraceback (most recent call last):\n{''.join(traceback.format_list(users))}" if users else cause


def leave_with_parent() -> None:
    hang_up = select.poll()
    hang_up.register(CONNECTION, select.POLLRDHUP)
    hang_up.poll()
    os._exit(0)


def main() -> None:
    # A signal that stops the job reaches this process too, but the worker lets the call in flight end.
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)
    own = os.getpid()
    for number in stops:
        signal.signal(number, lambda number, frame: None if os.getpid() == own else os._exit(128 + number))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, stops)
    os.set_inheritable(CONNECTION, False)
    vars(sys.modules["__main__"]).pop("__file__", None)  # multiprocessing would look for that file.
    threading.Thread(target=leave_with_parent, daemon=True).start()

    reader, writer = os.fdopen(CONNECTION, "rb"), os.fdopen(CONNECTION, "wb", closefd=False)

    def receive() -> bytes:
        return reader.read(struct.unpack("<Q", reader.read(8))[0])

    host = Host()
    while reader.peek(1):
        request, pixels = json.loads(receive()), receive()
        try:
            answer = b"+" + host.answer(request, pixels)
        except BaseException as error:
            answer = b"-" + describe_error(error).rstrip().encode(errors="replace")
        sys.stdout.flush()
        writer.write(struct.pack("<Q", len(answer)) + answer)
        writer.flush()


main()
