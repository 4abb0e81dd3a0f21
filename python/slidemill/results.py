"""Results as pandas, GeoPandas and AnnData. Those take long to import, so each is imported when it is needed."""

from __future__ import annotations

import contextlib
import io
import json
import os
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slidemill._arguments import AnyPath, Words, as_path, as_words
from slidemill._library import core
from slidemill._listener import Listener
from slidemill.errors import UsageError

if TYPE_CHECKING:
    import anndata
    import geopandas
    import numpy as np
    import pandas as pd
    import spatialdata
    from numpy.typing import NDArray

# A name such as 007, or a number too long for a float, would lose digits.
NUMBER = r"|-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]\d+)?"
TEXT_COLUMNS = ("id", "path", "status", "message", "membrane_score")
PLACE_COLUMNS = (
    "id",
    "x",
    "y",
    "source_id",
    "at_edge",
    "patch_x",
    "patch_y",
    "patch_size",
    "x_reference",
    "y_reference",
)


def _read_table(text: str) -> pd.DataFrame:
    """A column has numbers if that changes none of its cells' meaning, and otherwise keeps the user's text."""
    import pandas as pd

    table = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False, skip_blank_lines=False)
    for name in table:
        cells = table[name]
        if name not in TEXT_COLUMNS and not name.endswith(".membrane_score") and all(cells.str.fullmatch(NUMBER)):
            numbers = pd.to_numeric(cells.where(cells != ""))
            known = cells[cells != ""]
            if numbers.nunique() == known.nunique():  # The visits 1.1 and 1.10 are two.
                table[name] = numbers
                continue
        table[name] = cells.map(core.without_apostrophe)
    return table.rename(columns=core.without_apostrophe)


def _storable(column: str) -> str:
    """HDF5 and Zarr take a slash in a name for a folder."""
    return column.replace("/", "_")


class Objects:
    """The objects of one slide or image."""

    def __init__(self, source: core.Objects, channels: Sequence[str] = ()) -> None:
        self._source = source
        self._channels = channels

    @cached_property
    def objects(self) -> pd.DataFrame:
        """A row for each object, with the columns and the values of objects.csv. Classes are categorical."""
        import numpy as np
        import pandas as pd

        columns = {}
        for name, is_whole, classes, values in self._source.columns():
            if classes is not None:
                columns[name] = pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), classes)
            else:
                columns[name] = values.astype(np.int64) if is_whole and not np.isnan(values).any() else values
        return pd.DataFrame(columns)

    def to_geopandas(self) -> geopandas.GeoDataFrame:
        """The table, and each outline as `geometry`, in the pixels of `x` and `y`."""
        import geopandas

        outlines = geopandas.GeoSeries.from_wkb(self._source.outlines())
        return geopandas.GeoDataFrame(Objects(self._source).objects, geometry=outlines)

    def to_anndata(self, features: Words | None = None) -> anndata.AnnData:
        """The objects as Scanpy and Squidpy expect them.

        `X` holds the features, `obs` the other columns, and `obsm["spatial"]` the centroids, in pixels of level 0.

        Args:
            features: The columns for `X`. By default they are all the measurements or, for fluorescence, each
                channel's mean under the channel's name, with that of the ring in `layers["cytoplasm"]`.
        """
        import anndata
        import numpy as np
        import pandas as pd

        table = self.objects.set_index(self.objects["id"].astype(str).rename(None))
        measured = [name for name in table.select_dtypes("number") if name not in PLACE_COLUMNS]
        markers = [name for name in self._channels if f"{name}_mean" in table and features is None]
        names = [f"{name}_mean" for name in markers] or (measured if features is None else as_words(features))
        data = anndata.AnnData(
            table[names].to_numpy(np.float32),
            obs=table.drop(columns=names).rename(columns=_storable),
            var=pd.DataFrame(index=pd.Index(markers or names, dtype=str)),
            obsm={"spatial": table[["x", "y"]].to_numpy()},
        )
        rings = [f"cytoplasm_{name}" for name in names]
        if markers and set(rings) <= set(table):
            data.layers["cytoplasm"] = table[rings].to_numpy(np.float32)
            data.obs = data.obs.drop(columns=list(map(_storable, rings)))
        if (mpp := self._source.mpp()) is not None:
            data.uns["mpp"] = mpp
        return data


class Analysis(Objects):
    """What `analyze` has found."""

    def __init__(self, sets: Mapping[str, core.Objects], set: str = "") -> None:
        super().__init__(sets[set])
        self._sets = sets

    def objects_of(self, set: str) -> Analysis:
        """A further set of objects, such as "glands", from a pipeline that has several."""
        if set not in self._sets:
            raise KeyError(f"there is no further set {set!r}, only {[name for name in self._sets if name]}")
        return Analysis(self._sets, set)

    @cached_property
    def labels(self) -> NDArray[np.uint32]:
        """An array of the image's size, in which a pixel has the `id` of its object, or else 0."""
        return self._source.labels()


class Slide(Objects):
    """The objects of one slide of a study."""

    def __init__(self, results: core.Results, folder: Path, set: str) -> None:
        source = results.open_objects(folder.name, set)
        self._summary = json.loads((folder / "summary.json").read_bytes())
        self._results, self._id = results, folder.name
        super().__init__(source, self._summary.get("channels", ()))

    def to_spatialdata(self, features: Words | None = None) -> spatialdata.SpatialData:
        """The `image`, the `outlines` and the `table`, in pixels of level 0 and joined by `id`.

        The image is read from the slide only when it is needed. `features` are as for `to_anndata`.
        """
        import spatialdata
        from spatialdata import models, transformations

        outlines = self.to_geopandas().set_index("id")[["geometry"]]
        table = self.to_anndata(features)
        table.obs = table.obs.rename(columns=lambda name: re.sub(r"[^\w.-]", "_", name))  # as SpatialData demands
        table.obs["element"] = "outlines"
        table.obs["element"] = table.obs["element"].astype("category")
        image = self._results.open_image(self._id)
        halvings = [2] * max(max(image.size()).bit_length() - 11, 0)
        names = image.channels or ["r", "g", "b"]
        return spatialdata.SpatialData(
            images={
                "image": models.Image2DModel.parse(
                    _lazy_pixels(image), dims=("c", "y", "x"), c_coords=names, scale_factors=halvings or None
                )
            },
            shapes={
                "outlines": models.ShapesModel.parse(outlines, transformations={"global": transformations.Identity()})
            },
            tables={
                "table": models.TableModel.parse(table, region="outlines", region_key="element", instance_key="id")
            },
        )

    def to_h5(self, path: AnyPath) -> None:
        """Writes the embeddings as `features`, and the patches' corners in level 0 as `coords`, for CLAM and TRIDENT.

        An existing file is replaced only if it is one of these.
        """
        import h5py
        import numpy as np

        table, file = self.objects, Path(as_path(path))
        features = table.filter(regex=r"^embedding_\d+$")
        if features.columns.empty:
            raise UsageError(f"{self._id} has no embeddings; the pipeline `embed` makes them")
        if file.exists() and file.stat().st_size > 0:
            with h5py.File(file) if h5py.is_hdf5(file) else contextlib.nullcontext({}) as present:
                if set(present) != {"features", "coords"}:
                    raise UsageError(f"{file} holds something else, and would be replaced")
        side = int(table["patch_size"].max()) if len(table) else 0
        draft = file.with_name(f".{file.name}.{os.getpid()}")
        with h5py.File(draft, "w") as out:
            out["features"] = features.to_numpy(np.float32)
            out["coords"] = table[["patch_x", "patch_y"]].to_numpy(np.int64)
            out["coords"].attrs.update(name=self._id, patch_level=0, patch_size=side, patch_size_level0=side)
        draft.replace(file)


def _lazy_pixels(image: core.Image) -> Any:
    """As an array of Dask, in the shape (channel, y, x)."""
    import dask.array
    import numpy as np

    kind = np.float32 if image.has_reals else np.uint16 if image.channels else np.uint8

    def read(block_info: Any) -> NDArray[Any]:
        _, (top, bottom), (left, right) = block_info[None]["array-location"]
        return image.read(left, top, right, bottom).astype(kind)

    width, height = image.size()
    chunks = dask.array.core.normalize_chunks((-1, 1024, 1024), (len(image.channels) or 3, height, width))
    return dask.array.map_blocks(
        read, name=f"slide-{uuid.uuid4().hex}", chunks=chunks, meta=np.empty((0, 0, 0), kind), dtype=kind
    )


class Study(Mapping[str, Slide]):
    """An output folder. It maps the id of each slide that has results to its objects."""

    def __init__(self, out: AnyPath) -> None:
        self.folder = Path(os.path.abspath(as_path(out)))
        self._results = core.Results(str(self.folder))

    @cached_property
    def slides(self) -> pd.DataFrame:
        """A row for each slide, as in slides.csv. Those that have failed are here too."""
        return _read_table(self._results.slide_table())

    def summarize(
        self,
        by: Words = "id",
        features: Words = (),
        threads: int | None = None,
        of: str = "",
        *,
        across: Words = (),
        with_: AnyPath | None = None,
    ) -> pd.DataFrame:
        """Pools the objects, as `slidemill summarize` does.

        Args:
            by: Any of "id", the manifest's columns, and the objects' columns of classes.
            features: The columns whose mean, deviation and percentiles are wanted.
            threads: How many cores to use. By default it takes all.
            of: A further set of objects, in place of the first.
            across: Keys whose values are spread over columns, named VALUE.FIGURE.
            with_: Your table, in CSV or a workbook, which is joined on its first column that the study has too.
        """
        joined = None if with_ is None else as_path(with_)
        words = as_words(by), as_words(features)
        return _read_table(
            core.summarize(str(self.folder), *words, threads, of, as_words(across), joined, Listener(False))
        )

    def to_anndata(self, features: Words | None = None) -> anndata.AnnData:
        """The objects of all slides that have results, as `Objects.to_anndata` gives those of one.

        `obs` also has each object's `slide`, and that slide's row of `slides`. A column that the objects have too gets
        "slide_" in front. An object is named SLIDE:ID, and a feature that its slide lacks is NaN.
        """
        import anndata

        parts = {id: self[id].to_anndata(features) for id in self}
        for id, part in parts.items():
            part.obs_names = f"{id}:" + part.obs_names
        data = anndata.concat(parts, join="outer", label="slide", fill_value=float("nan"))
        for name, cells in self.slides.set_index("id").drop(columns=["path", "message"]).items():
            column = _storable(f"slide_{name}" if name in data.obs else str(name))
            data.obs[column] = cells.reindex(data.obs["slide"].astype(str)).to_numpy()
        data.strings_to_categoricals()
        return data

    def __getitem__(self, id: str) -> Slide:
        """Raises KeyError for an unknown slide, and SlideError, with the reason, for one without results."""
        return self.objects_of(id, "")

    def objects_of(self, id: str, set: str) -> Slide:
        """A slide's further set of objects, such as "glands", from a pipeline that has several."""
        if id not in self._results.ids():
            raise KeyError(f"{self.folder} has no slide {id!r}; its ids are in `slides`")
        return Slide(self._results, self.folder / id, set)

    def __iter__(self) -> Iterator[str]:
        has_objects = self.slides["objects"].notna()
        return (id for id, has in zip(self._results.ids(), has_objects) if has)

    def __contains__(self, id: object) -> bool:
        return any(id == one for one in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.slides["status"].value_counts().items())
        return f"<Study in {self.folder}: {counts}>"


def open(out: AnyPath) -> Study:
    """Opens the output folder of any release, also while its job runs. It runs no code of the pipeline's."""
    return Study(out)
