"""`nuclei` from an S3 server with 30 ms of latency, over its time from a local file."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ENVIRONMENT, ROOT, SLIDEMILL, make_slide, measure, print_medians


def time_both(folder: Path) -> dict[str, float]:
    flags: list[str | Path] = ["--mpp", "0.5", "-o"]
    local = measure([SLIDEMILL, "run", "nuclei", folder / "bucket/a.tif", *flags, folder / "local"], quiet=True)
    remote = measure([SLIDEMILL, "run", "nuclei", "s3://bucket/a.tif", *flags, folder / "remote"], quiet=True)
    measure(["cmp", folder / "local/a/objects.csv", folder / "remote/a/objects.csv"])
    shutil.rmtree(folder / "local")
    shutil.rmtree(folder / "remote")
    return {"local seconds": local.seconds, "from S3, over local": remote.seconds / local.seconds}


with tempfile.TemporaryDirectory() as scratch:
    root = Path(scratch)
    (root / "bucket").mkdir()
    # The benchmark slide repeats its stored tiles, so it is saved again with every tile in a place of its own.
    options = "[tile,pyramid,compression=jpeg,Q=80]"
    measure(["vips", "copy", f"{make_slide(root, 16384, 0.5)}[rgb]", f"{root}/bucket/a.tif{options}"])
    command = [sys.executable, str(ROOT / "tests/system/object_store.py"), scratch, "0.03"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            names = ["AWS_ENDPOINT_URL_S3", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
            ENVIRONMENT.update(zip(names, server.stdout.readline().split()), no_proxy="*")
            print_medians([time_both(root) for _ in range(3)])
        finally:
            server.terminate()
