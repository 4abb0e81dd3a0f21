"""s3:// and http:// inputs, from servers on loopback."""

import subprocess
import time

import drawing
import fluorescence
import numpy as np
import program
import pytest
import tifffile
from object_store import KEY, SECRET, serving
from program import mpirun, run

CHANNELS, LABELS = fluorescence.cells()


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """It has none of the user's own keys or proxies."""
    clean = {name: value for name, value in program.ENVIRONMENT.items() if not name.startswith("AWS_")}
    clean |= {"HOME": str(tmp_path), "no_proxy": "*"}
    monkeypatch.setattr(program, "ENVIRONMENT", clean)
    return clean


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    bucket = folder / "bucket" / "a study+1"
    bucket.mkdir(parents=True)
    drawing.write_svs(bucket / "a.svs", drawing.tissue(2000, 1500, seed=1))
    fluorescence.write_ome_tiff(folder / "a.tif", CHANNELS)
    fluorescence.write_zarr(folder / "a.zarr", CHANNELS, chunks=(1, 64, 64))
    fluorescence.write_sharded_zarr(folder / "sharded/a.zarr", CHANNELS)
    tifffile.imwrite(folder / "labels.tif", LABELS, tile=(128, 128))
    return folder


@pytest.fixture(scope="module")
def local(root):
    return run("nuclei", root / "bucket/a study+1/a.svs", root / "local").data()


def run_from_s3(store, environment, out, **options):
    environment["AWS_ENDPOINT_URL"] = store.url
    return run("nuclei", "s3://bucket/a study+1/a.svs", out, **options)


def assert_is_kept_secret(secret, results):
    assert secret not in results.log
    for path in results.folder.rglob("*"):
        assert secret not in str(path) and (path.is_dir() or secret.encode() not in path.read_bytes())


def test_a_bucket_gives_the_local_bytes_with_a_key_a_profile_or_neither(root, local, environment, tmp_path):
    with serving(root) as store:
        assert run_from_s3(store, environment, tmp_path / "anonymous").data() == local
        store.needs_key = True
        (tmp_path / ".aws").mkdir()
        profile = (
            f"[default]\naws_access_key_id = OTHER\n[lab]\naws_access_key_id = {KEY}\naws_secret_access_key={SECRET}\n"
        )
        (tmp_path / ".aws/credentials").write_text(profile)
        environment["AWS_PROFILE"] = "lab"
        assert run_from_s3(store, environment, tmp_path / "profile").data() == local
        environment |= {"AWS_PROFILE": "default", "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
        results = run_from_s3(store, environment, tmp_path / "key", launcher=mpirun(2))
    assert results.data() == local
    assert_is_kept_secret(SECRET, results)


def test_a_wrong_key_fails_the_slide_with_the_cause(root, environment, tmp_path):
    environment |= {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": "wrong", "AWS_SESSION_TOKEN": "hush"}
    with serving(root, needs_key=True) as store:
        results = run_from_s3(store, environment, tmp_path / "out", expect=1)
    assert "403 SignatureDoesNotMatch" in results.row["message"]
    assert_is_kept_secret(KEY, results)
    assert_is_kept_secret("hush", results)


@pytest.mark.parametrize(("name", "faults"), [("a.tif", 0), ("sharded/a.zarr", 0), ("a.zarr", 0.05)])
def test_channels_over_http_give_the_local_table_despite_faults(root, tmp_path, name, faults):
    expected = run("measure-channels", root / "a.tif", tmp_path / "local", "--labels", root / "labels.tif")
    with serving(root, faults=faults, query="signature=hush") as store:
        (tmp_path / "m.csv").write_text(
            f"path,labels\n{store.url}/{name}?{store.query},{store.url}/labels.tif?{store.query}"
        )
        results = run("measure-channels", tmp_path / "m.csv", tmp_path / "out", launcher=mpirun(2))
    assert results.data() == expected.data()
    assert (store.faults_made > 5) == (faults > 0)
    assert_is_kept_secret("hush", results)


def test_only_the_channels_that_are_used_are_fetched(root, tmp_path):
    names = [f"M{i}" for i in range(12)]
    fluorescence.write_zarr(tmp_path / "a.zarr", np.tile(CHANNELS, (4, 1, 1)), names, chunks=(1, 64, 64))
    flags = ["--labels", root / "labels.tif", "--set", "statistics.channels=[M7]", "--set", "composite={M7: red}"]
    with serving(tmp_path) as store:
        run("measure-channels", f"{store.url}/a.zarr", tmp_path / "out", *flags)
    chunks = {path for path in store.requests if path[-1].isdigit()}
    used = {path for path in chunks if "/7." in path}
    assert len(used) >= 63 and len(chunks - used) <= 16 + 3 * 11  # The fingerprint samples a few of each channel.


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("a.tif", {"takes_ranges": False}, "ignores requests for a part"),
        ("a.tif", {"changes_after": 1}, "changed"),
        ("gone.tif", {}, "404"),
        ("a.mrxs", {}, "local file"),
    ],
)
def test_what_cannot_be_read_says_why(root, tmp_path, name, settings, cause):
    (root / "a.mrxs").write_bytes(bytes(100))
    with serving(root, **settings) as store:
        assert cause in run("cells-fluorescence", f"{store.url}/{name}", tmp_path / "out", expect=1).row["message"]


def test_the_endpoint_of_a_services_section_over_https(root, local, environment, tmp_path):
    key = tmp_path / "own.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-keyout", key, "-out", key],
        check=True,
        capture_output=True,
    )
    (tmp_path / ".aws").mkdir()
    environment["AWS_PROFILE"] = "lab"
    with serving(root, certificate=key) as store, serving(tmp_path) as other:
        (tmp_path / ".aws/config").write_text(
            f"[profile lab] # ours\nservices = here\nendpoint_url = {other.url}\n"
            f"[services here]\ns3 =\n  endpoint_url = {store.url}\nsts =\n  endpoint_url = {other.url}\n"
        )
        untrusted = run("nuclei", "s3://bucket/a study+1/a.svs", tmp_path / "untrusted", expect=1)
        assert "certificate" in untrusted.row["message"] and not store.requests
        environment["AWS_CA_BUNDLE"] = str(key)
        assert run("nuclei", "s3://bucket/a study+1/a.svs", tmp_path / "out").data() == local
        assert not other.requests


def test_a_profile_that_does_not_exist_is_an_error(root, environment, tmp_path):
    environment["AWS_PROFILE"] = "lba"
    with serving(root) as store:
        assert "no such profile" in run_from_s3(store, environment, tmp_path / "out", expect=1).row["message"]
        assert not store.requests


def test_a_server_that_asks_for_a_pause_gets_it(root, local, environment, tmp_path):
    with serving(root, busy_until=time.monotonic() + 0.9) as store:
        assert run_from_s3(store, environment, tmp_path / "out").data() == local
    assert store.refusals <= 1
