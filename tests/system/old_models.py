"""Models in the formats of earlier releases, cut from the built-in one, and the steps that those were run with."""

import struct
import zlib

import numpy as np
from program import ROOT

FORMAT_3 = (ROOT / "models/cells.model").read_bytes()
PEAKS_PIPELINE = """
resolution: 0.5um
max_object_size: 48um
stages:
  - steps:
      - {op: network, in: slide, out: maps}
      - {op: channel, in: maps, channel: red}
      - {op: threshold, above: 128, out: mask}
      - {op: channel, in: maps, channel: green, out: core}
      - {op: threshold, above: 96, out: likely}
      - {op: h_maxima, in: core, h: 8, out: summits}
      - {op: and, in: [summits, likely]}
      - {op: label, out: markers}
      - {op: watershed, in: [core, markers, mask]}
      - {op: area_threshold, min: 4um2, out: nuclei}
      - {op: shape_features, in: nuclei}
outputs: {objects: nuclei}
"""


def sealed(body):
    return body + struct.pack("<I", zlib.crc32(body))


def with_maps(version, maps):
    """The layers of `cells`, with only these of its maps. docs/reference/training.md has the layout."""
    place, widths = 16, [12]
    for _ in range(struct.unpack_from("<I", FORMAT_3, 12)[0]):
        last = place
        _, *sources, channels = struct.unpack_from("<4i", FORMAT_3, place)
        row = 9 * sum(widths[source] for source in sources if source >= 0)
        widths.append(channels)
        place += 16 + channels * (8 + row)
    parts = np.split(np.frombuffer(FORMAT_3[last + 16 : place], np.uint8), [4 * channels, 8 * channels])
    kept = b"".join(part.reshape(channels // 4, -1)[maps].tobytes() for part in parts)
    head = FORMAT_3[:8] + struct.pack("<I", version) + FORMAT_3[12 : last + 12] + struct.pack("<i", 4 * len(maps))
    return sealed(head + kept + (FORMAT_3[place:-12] if version == 2 else b""))


FORMAT_1 = with_maps(1, [0, 1, 1])
FORMAT_2 = with_maps(2, [0, 1, 1, 5, 6, 7])
