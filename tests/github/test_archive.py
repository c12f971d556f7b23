import hashlib
import io
import json
import stat
import zipfile

import pytest

from devbench.github import archive
from devbench.github.archive import Archive, BadArtifactError
from devbench.results.model import Results

RESULTS = '{"format": 1, "results": []}'


def opened(members, method=zipfile.ZIP_DEFLATED, limit=archive.RESULTS_LIMIT, declared=None):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as contents:
        for member, data in members.items():
            contents.writestr(member, data)
        if declared is not None:
            contents.infolist()[0].file_size = declared
    return Archive("name", zipfile.ZipFile(buffer), limit)


def manifest(contents):
    sha256 = hashlib.sha256(contents).hexdigest()
    payload = {"program": "a", "files": {"a": {"sha256": sha256, "size": len(contents)}}}
    return sha256, json.dumps({"format": 1, "payloads": [{"benchmark": "a", "payload": payload}]})


@pytest.mark.parametrize("path", ["../x", "logs/../../x", "/x", "..\\x", "C:/x"])
def test_a_path_that_leads_out_is_refused(path):
    with pytest.raises(BadArtifactError, match="leads out"):
        opened({"results.json": RESULTS, path: ""})


def test_a_link_is_refused():
    link = zipfile.ZipInfo("results.json")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(BadArtifactError, match="link"):
        opened({link: "elsewhere"})


def test_a_huge_expansion_is_refused_from_its_declared_size():
    with pytest.raises(BadArtifactError, match="more than 1,024 MiB"):
        opened({"logs/a": "0"}, declared=2**40)
    with pytest.raises(BadArtifactError, match="over 256 MiB"):
        opened({"results.json": "0"}, declared=2**29).read(Results, "results.json")


def test_a_member_that_understates_its_size_is_refused():
    with pytest.raises(BadArtifactError, match="damaged"):
        opened({"results.json": " " * 2**22}, declared=10).read(Results, "results.json")


def test_a_method_that_cannot_be_bounded_is_refused():
    with pytest.raises(BadArtifactError, match="not packed"):
        opened({"results.json": RESULTS}, zipfile.ZIP_BZIP2).read(Results, "results.json")


def test_only_the_blobs_that_the_manifest_names_are_written(tmp_path):
    sha256, text = manifest(b"program")
    members = {"manifest.json": text, f"blobs/{sha256}": b"program", "blobs/x": "", ".bashrc": ""}
    opened(members).unpack_build(tmp_path)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == [sha256]


@pytest.mark.parametrize("contents", [b"PROGRAM", b"a longer program"])
def test_a_blob_that_is_not_what_it_is_named_is_refused(tmp_path, contents):
    sha256, text = manifest(b"program")
    with pytest.raises(BadArtifactError, match="not the one"):
        opened({"manifest.json": text, f"blobs/{sha256}": contents}).unpack_build(tmp_path)
