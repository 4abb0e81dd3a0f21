"""What the steps of operations.yaml take in OpenCV or, where that has no such function, in scikit-image.

Neither has `network`, `cell_type`, `rescale_by`, `wavelet_compress`, `wavelet_detail` or `wavelet_energy`,
and our `channel` copies nothing.
Results go into images that exist already wherever the function allows it, as ours come from a pool.
"""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import openslide
from skimage import color, feature, measure, morphology, restoration, segmentation

Work = Callable[[], object]


def peers_on(path: Path) -> dict[str, tuple[str, Work]]:
    cv2.setNumThreads(0)
    slide = openslide.OpenSlide(str(path))
    rgb = np.asarray(slide.read_region((0, 0), 0, slide.dimensions))[..., :3].copy()
    red, green, blue = cv2.split(rgb)
    gray, dark, seeds = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), 255 - red, 255 - green
    mask, strong = cv2.compare(dark, 140, cv2.CMP_GT), cv2.compare(seeds, 200, cv2.CMP_GT)
    kept = morphology.remove_small_objects(mask > 0, 30, 2).astype(np.uint8)
    distance = cv2.distanceTransform(kept, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    markers = measure.label(morphology.h_maxima(distance, 1))
    nuclei = segmentation.watershed(-distance, markers, 2, mask=kept)
    disks = {radius: morphology.disk(radius) for radius in (2, 4, 9)}
    opened = cv2.morphologyEx(dark, cv2.MORPH_OPEN, disks[9])
    out, spare, colors, more_colors = np.empty_like(red), np.empty_like(red), np.empty_like(rgb), np.empty_like(rgb)
    reals, labels, real_colors = np.empty_like(distance), np.empty(red.shape, np.int32), np.empty(rgb.shape, np.float32)
    densities = -np.log10(np.maximum(np.arange(256, dtype=np.float32), 1) / 255)
    ramp = np.arange(256, dtype=np.uint8)

    def weigh_densities() -> None:
        cv2.transform(cv2.LUT(rgb, densities, real_colors), np.array([[1, -0.2, -0.25]]), reals)

    def take_64_steps() -> None:
        np.copyto(out, opened)
        for _ in range(64):
            cv2.min(cv2.dilate(out, None, spare), dark, out)

    def fill_holes() -> None:
        cv2.floodFill(cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT), None, (0, 0), 128)

    def keep_large() -> None:
        areas = cv2.connectedComponentsWithStats(mask, labels)[2][:, cv2.CC_STAT_AREA]
        np.take(areas >= 30, labels)

    def table(image: object, *properties: str) -> None:
        measure.regionprops_table(nuclei, image, properties)

    def textures() -> None:
        for region in measure.regionprops(nuclei, gray // 8):
            pairs = feature.graycomatrix(region.image_intensity, [1], np.arange(4) * np.pi / 4, 32, symmetric=True)
            feature.graycoprops(pairs, "contrast")

    def magnitudes(size: int) -> object:
        return cv2.magnitude(*(cv2.Sobel(gray, cv2.CV_32F, dx, 1 - dx, ksize=size) for dx in (0, 1)), reals)

    levels = ("intensity_mean", "intensity_min", "intensity_max")  # of our nine statistics
    opencv: dict[str, Work] = {
        "grayscale": lambda: cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY, out),
        "invert": lambda: cv2.bitwise_not(red, out),
        "channel_ratio": lambda: cv2.compare(blue, cv2.convertScaleAbs(red, spare, 1.2), cv2.CMP_GT, out),
        "color_deconvolution": weigh_densities,
        "optical_density": weigh_densities,
        "mix": lambda: cv2.addWeighted(dark, 1.5, gray, -0.5, 0, out),
        "rescale": lambda: cv2.LUT(dark, ramp, out),
        "gaussian_2": lambda: cv2.GaussianBlur(dark, (0, 0), 2, out, 2, cv2.BORDER_REPLICATE),
        "gaussian_8": lambda: cv2.GaussianBlur(dark, (0, 0), 8, out, 8, cv2.BORDER_REPLICATE),
        "unsharp_mask": lambda: cv2.addWeighted(rgb, 2, cv2.GaussianBlur(rgb, (3, 3), 1, colors), -1, 0, more_colors),
        "erode": lambda: cv2.erode(dark, disks[4], out),
        "dilate": lambda: cv2.dilate(dark, disks[4], out),
        "close": lambda: cv2.morphologyEx(dark, cv2.MORPH_CLOSE, disks[9], out),
        "open": lambda: cv2.morphologyEx(dark, cv2.MORPH_OPEN, disks[9], out),
        "reconstruct_64": take_64_steps,
        "subtract": lambda: cv2.subtract(dark, opened, out),
        "threshold": lambda: cv2.threshold(dark, 140, 255, cv2.THRESH_BINARY, out),
        "and": lambda: cv2.bitwise_and(mask, strong, out),
        "or": lambda: cv2.bitwise_or(mask, strong, out),
        "xor": lambda: cv2.bitwise_xor(mask, strong, out),
        "open_mask": lambda: cv2.morphologyEx(mask, cv2.MORPH_OPEN, disks[2], out),
        "fill_holes": fill_holes,
        "label": lambda: cv2.connectedComponents(mask, labels),
        "area_threshold": keep_large,
        "distance_transform": lambda: cv2.distanceTransform(kept, cv2.DIST_L2, cv2.DIST_MASK_PRECISE, reals),
        "watershed": lambda: cv2.watershed(rgb, np.where(kept, markers, markers.max() + 1).astype(np.int32)),
    }
    scikit: dict[str, Work] = {
        "stain_normalize": lambda: color.hed2rgb(color.rgb2hed(rgb)),
        "wavelet_denoise": lambda: restoration.denoise_wavelet(dark, 5, "db4", wavelet_levels=3, rescale_sigma=True),
        "reconstruct": lambda: morphology.reconstruction(np.minimum(seeds, dark), dark),
        "reconstruct_mask": lambda: morphology.reconstruction(strong & mask, mask),
        "h_maxima": lambda: morphology.h_maxima(distance, 1),
        "shape_features": lambda: table(None, "area", "perimeter", "eccentricity", "orientation", "extent", "solidity"),
        "pixel_stats": lambda: table(gray, *levels),
        "gradient_stats": lambda: table(magnitudes(1), *levels),
        "edge_stats": lambda: table(magnitudes(3), *levels),
        "texture_features": textures,
        "classify": lambda: table(gray, "intensity_mean"),
        "ring": lambda: segmentation.expand_labels(nuclei, 6),
    }
    return {
        name: (peer, work)
        for peer, all_of in [("OpenCV", opencv), ("scikit-image", scikit)]
        for name, work in all_of.items()
    }
