"""Slides whose contents the tests know."""

import io
import json
import struct

import cv2
import numpy as np
import tifffile
from PIL import Image

STROMA, NUCLEUS, GLASS = (230, 172, 205), (76, 44, 128), (242, 242, 242)
HEMATOXYLIN, DAB = np.array([0.650, 0.704, 0.286]), np.array([0.268, 0.570, 0.776])
TILE = 240

DISCS_PIPELINE = """\
resolution: 0.5um
stages:
  - name: segment
    steps:
      - {op: grayscale, in: slide}
      - {op: threshold, below: 128, out: dark}
      - {op: label, out: discs}
  - name: measure
    steps:
      - {op: shape_features, in: discs}
outputs:
  objects: discs
"""

TYPED_PIPELINE = """\
resolution: 0.5um
stages:
  - steps:
      - {op: grayscale, in: slide, out: gray}
      - {op: threshold, below: 128}
      - {op: label, out: nuclei}
      - {op: shape_features, in: nuclei}
      - {op: pixel_stats, in: [nuclei, gray]}
      - {op: classify, in: [nuclei, gray], weak: 70, moderate: 85, strong: 100}
      - {op: classify_objects, rules: {large: area_um2 > 45, round: eccentricity < 0.7}, otherwise: long, out: kind}
outputs: {objects: nuclei}
"""


def field(width, height, color=STROMA):
    return np.full((height, width, 3), color, np.uint8)


def light(density):
    return (255 * 10.0**-density).round().astype(np.uint8)


def save(path, pixels):
    Image.fromarray(pixels).save(path)
    return path


def add_disc(pixels, x, y, radius, color=NUCLEUS):
    """Paints the pixels whose centres lie within `radius` of the position (x, y)."""
    rows, columns = np.ogrid[: pixels.shape[0], : pixels.shape[1]]
    pixels[(columns + 0.5 - x) ** 2 + (rows + 0.5 - y) ** 2 <= radius**2] = color


def write_boxes(path, boxes):
    """Regions as QuPath saves them. Each name is also its box's class."""
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": [[[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]]},
            "properties": {"objectType": "annotation", "name": name, "classification": {"name": name}},
        }
        for name, (x0, y0, x1, y1) in boxes.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def discs(width=720, height=480):
    """One disc in each square of 60 pixels, so 16 to a tile."""
    square = field(60, 60)
    add_disc(square, 30, 30, 9)
    return np.tile(square, (height // 60, width // 60, 1))


def tissue(width, height, seed):
    random = np.random.default_rng(seed)
    pixels = field(width, height)
    for _ in range(width * height // 900):
        centre = (int(random.integers(width)), int(random.integers(height)))
        axes = (int(random.integers(5, 12)), int(random.integers(4, 7)))
        color = (NUCLEUS + random.integers(-25, 45)).tolist()
        cv2.ellipse(pixels, centre, axes, random.uniform(0, 180), 0, 360, color, -1)
    grainy = cv2.GaussianBlur(pixels, (0, 0), 0.8) + random.normal(0, 7, (height, width, 1))
    return grainy.clip(0, 255).astype(np.uint8)


def jpeg_tile(pixels, space):
    """`rgb` is Aperio's unconverted colour, which the stream does not declare. `444` and `420` are YCbCr."""
    stream = io.BytesIO()
    image = Image.frombytes("YCbCr" if space == "rgb" else "RGB", pixels.shape[1::-1], pixels.tobytes())
    image.save(stream, "JPEG", quality=85, subsampling=2 if space == "420" else 0)
    data = stream.getvalue()
    after_jfif = 4 + int.from_bytes(data[4:6], "big")
    return data if space == "444" else data[:2] + data[after_jfif:]


def jpeg_tiles(pixels, space="rgb"):
    height, width, _ = pixels.shape
    padded = np.pad(pixels, ((0, -height % TILE), (0, -width % TILE), (0, 0)), "edge")
    corners = [(x, y) for y in range(0, height, TILE) for x in range(0, width, TILE)]
    return [jpeg_tile(padded[y : y + TILE, x : x + TILE], space) for x, y in corners]


def write_tiff(path, tags, chunks, tiled=True):
    """A classic TIFF with its directory first. A tag is a number, a list of numbers or a text."""
    offsets_tag, counts_tag = (324, 325) if tiled else (273, 279)
    tags = {**tags, offsets_tag: [0] * len(chunks), counts_tag: [len(chunk) for chunk in chunks]}

    def head():
        entries, values = b"", b""
        values_start = 8 + 2 + 12 * len(tags) + 4
        for tag, value in sorted(tags.items()):
            if isinstance(value, str):
                kind, data = 2, value.encode() + b"\0"
            else:
                kind, data = 4, np.asarray(value, "<u4").tobytes()
            inline = data.ljust(4, b"\0") if len(data) <= 4 else struct.pack("<I", values_start + len(values))
            entries += struct.pack("<HHI", tag, kind, len(data) // (1 if kind == 2 else 4)) + inline
            values += b"" if len(data) <= 4 else data + b"\0" * (len(data) % 2)
        return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + values

    tags[offsets_tag] = len(head()) + np.cumsum([0] + tags[counts_tag][:-1])
    path.write_bytes(head() + b"".join(chunks))


def write_svs(path, pixels, properties="MPP = 0.5", tiles=None, photometric=2):
    height, width, _ = pixels.shape
    tags = {256: width, 257: height, 258: [8] * 3, 259: 7, 262: photometric, 277: 3, 322: TILE, 323: TILE}
    write_tiff(path, tags | {270: f"Aperio drawn|{properties}"}, tiles or jpeg_tiles(pixels))
    return path


def write_pyramid(path, pixels, description=None, without=(), junk=()):
    """Two levels of Deflate tiles at 0.5 um. The tiles of `without` get no bytes, and those of `junk` wrong ones; each
    is a level and an index."""
    scale = {"resolution": (20000, 20000), "resolutionunit": "CENTIMETER", "description": description}
    with tifffile.TiffWriter(path) as file:
        for level, image in enumerate([pixels, np.asarray(Image.fromarray(pixels).reduce(4))]):
            file.write(image, tile=(TILE, TILE), compression="zlib", subfiletype=level, metadata=None, **scale)
    with tifffile.TiffFile(path, mode="r+b") as file:
        for level, index in without:
            counts = file.pages[level].tags["TileByteCounts"]
            counts.overwrite([0 if i == index else count for i, count in enumerate(counts.value)])
        for level, index in junk:
            file.filehandle.seek(file.pages[level].dataoffsets[index])
            file.filehandle.write(b"junk")
    return path


def write_leica(path, pixels, objective="<objectiveSettings><objective>20</objective></objectiveSettings>"):
    """At 0.5 um, with the scanned part away from the slide's corner."""
    height, width, _ = pixels.shape
    size, nanometres = f'sizeX="{width}" sizeY="{height}"', f'sizeX="{500 * width}" sizeY="{500 * height}"'
    light = "<illuminationSettings><illuminationSource>brightfield</illuminationSource></illuminationSettings>"
    xml = (
        '<?xml version="1.0"?><scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01">'
        f'<collection sizeX="{500 * (width + 200)}" sizeY="{500 * (height + 100)}"><image>'
        f'<pixels {size}><dimension {size} r="0" ifd="0"/></pixels><view {nanometres} offsetX="60000" offsetY="30000"/>'
        f"<scanSettings>{objective}{light}</scanSettings></image></collection></scn>"
    )
    scale = {"resolution": (20000, 20000), "resolutionunit": "CENTIMETER"}
    tifffile.imwrite(path, pixels, tile=(TILE, TILE), compression="zlib", description=xml, metadata=None, **scale)
    return path
