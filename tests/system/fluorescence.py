"""Draws fluorescence, and saves it as scanners and converters do."""

import json
import zlib

import numpy as np
import tifffile
import zarr
from scipy import ndimage

NAMES = ["CD3", "DAPI", "Pan-CK"]


def cells(width=600, height=450):
    """Gives the channels and the labels of round nuclei. CD3 is high around those with an even id."""
    random = np.random.default_rng(1)
    labels = np.zeros((height, width), np.uint32)
    y, x = np.mgrid[-12:13, -12:13]
    centres = [(cy, cx) for cy in range(30, height - 30, 41) for cx in range(30, width - 30, 43)]
    for number, (cy, cx) in enumerate(centres, 1):
        labels[cy - 12 : cy + 13, cx - 12 : cx + 13][x * x + y * y <= random.uniform(7, 10) ** 2] = number
    around = ndimage.grey_dilation(labels, 15)
    light = [9000 * ((around > 0) & (around % 2 == 0)), 20000 * (labels > 0), 50000 * (around % 3 == 1)]
    smooth = ndimage.gaussian_filter(np.array(light, float), (0, 1, 1)) + 400
    return (smooth * random.uniform(0.85, 1.15, smooth.shape)).astype(np.uint16), labels


def write_ome_tiff(path, channels, names=NAMES, axes="CYX", **options):
    metadata = {"axes": axes, "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5} | (
        {"Channel": {"Name": names}} if names else {}
    )
    options = {"tile": (128, 128), "photometric": "minisblack"} | options
    tifffile.imwrite(path, channels, ome=True, metadata=metadata, **options)
    return path


def write_imagej(path, channels):
    metadata = {"axes": "CYX", "unit": "um", "Labels": NAMES}
    tifffile.imwrite(path, channels, imagej=True, resolution=(2, 2), metadata=metadata, byteorder=">")
    return path


def write_qptiff(path, channels):
    with tifffile.TiffWriter(path) as file:
        for name, channel in zip(NAMES, channels):
            fields = f"<ImageType>FullResolution</ImageType><Name>{name}</Name><Color>0,255,0</Color>"
            description = f"<PerkinElmer-QPI-ImageDescription>{fields}</PerkinElmer-QPI-ImageDescription>"
            resolution = {"resolution": (20000, 20000), "resolutionunit": "CENTIMETER"}
            file.write(channel, description=description, software="PerkinElmer-QPI", metadata=None, **resolution)
    return path


def ome_attributes(array, names):
    axes = [{"name": "c", "type": "channel"}] + [{"name": name, "type": "space", "unit": "micrometer"} for name in "yx"]
    scale = [{"type": "scale", "scale": [1, 0.5, 0.5][-array.ndim :]}]
    image = {"axes": axes[-array.ndim :], "datasets": [{"path": "0", "coordinateTransformations": scale}]}
    return {"multiscales": [image], "omero": {"channels": [{"label": name} for name in names]}}


def write_zarr(path, array, names=NAMES, **options):
    """Version 0.4."""
    group = zarr.open_group(str(path), mode="w")
    options = {"chunks": (2, 100, 170)[-array.ndim :], "write_empty_chunks": False} | options
    group.create_dataset("0", data=array, **options)
    group.attrs.update(ome_attributes(array, names))
    return path


def write_sharded_zarr(path, channels):
    """Version 0.5, which Debian's zarr cannot write. A shard has 2 x 2 chunks of 128 x 128 pixels."""
    plain = {"name": "bytes", "configuration": {"endian": "little"}}
    sharding = {"chunk_shape": [1, 128, 128], "codecs": [plain, {"name": "gzip"}], "index_codecs": [plain]}
    array = {
        "shape": channels.shape,
        "data_type": str(channels.dtype),
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [1, 256, 256]}},
        "chunk_key_encoding": {"name": "default"},
        "fill_value": 0,
        "codecs": [{"name": "sharding_indexed", "configuration": sharding}],
    }
    padded = np.pad(channels, [(0, 0), (0, -channels.shape[1] % 256), (0, -channels.shape[2] % 256)])
    for c, row, column in np.ndindex(len(padded), padded.shape[1] // 256, padded.shape[2] // 256):
        corners = [(256 * row + y, 256 * column + x) for y in (0, 128) for x in (0, 128)]
        chunks = [zlib.compress(padded[c, y : y + 128, x : x + 128].tobytes(), 1, 31) for y, x in corners]
        sizes = np.array([len(chunk) for chunk in chunks])
        shard = path / f"0/c/{c}/{row}/{column}"
        shard.parent.mkdir(parents=True, exist_ok=True)
        shard.write_bytes(b"".join(chunks) + np.c_[sizes.cumsum() - sizes, sizes].astype("<u8").tobytes())
    attributes = {"ome": {"version": "0.5"} | ome_attributes(channels, NAMES)}
    (path / "zarr.json").write_text(json.dumps({"zarr_format": 3, "node_type": "group", "attributes": attributes}))
    (path / "0/zarr.json").write_text(json.dumps({"zarr_format": 3, "node_type": "array"} | array))
    return path
