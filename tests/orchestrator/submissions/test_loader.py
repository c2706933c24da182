import gzip
import io
import os
import stat
import tarfile
import zipfile
from functools import reduce

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orchestrator.errors import InvalidSubmissionError
from orchestrator.submissions import loader
from orchestrator.submissions.archives import MAX_LISTED_BYTES
from orchestrator.submissions.loader import hash_files, pack_tar, read_submission_files, unpack_tar

CLEAN_FILES = {"player.py": b"import plan\n", "plan.py": b"", "data/caf\u00e9.txt": b"1"}
IGNORED_PATHS = [
    ".DS_Store",
    "._player.py",
    "data/Thumbs.db",
    ".git/HEAD",
    ".gitignore",
    ".idea/workspace.xml",
    "__pycache__/player.cpython-311.pyc",
    "myenv/pyvenv.cfg",
    "myenv/Lib/site-packages/pip/player.py",
    "player.py~",
]


def create_zip(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def create_tar_header(name, **fields):
    info = tarfile.TarInfo(name)
    for key, value in fields.items():
        setattr(info, key, value)
    return info.tobuf()


def create_tar_gz(files):
    return gzip.compress(pack_tar(files))


def add_prefix(prefix, files):
    return {prefix + name: content for name, content in files.items()}


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    return directory


@pytest.fixture
def read_archive(tmp_path):
    return lambda name, data: read_submission_files(write_files(tmp_path, {name: data}) / name)


UNFILTERED_FILES = CLEAN_FILES | dict.fromkeys(IGNORED_PATHS, b"x")


@pytest.mark.parametrize(
    ("name", "data"),
    {
        "flat": ("g.zip", create_zip(CLEAN_FILES)),
        "finder": (
            "g.zip",
            create_zip(
                add_prefix("g/", UNFILTERED_FILES) | {"__MACOSX/g/._plan.py": b"", "g/": b""}
            ),
        ),
        "wrapped twice": ("g.ZIP", create_zip(add_prefix("final (2)/g/", CLEAN_FILES))),
        "backslashes": (
            "g.zip",
            create_zip({"g\\" + n.replace("/", "\\"): CLEAN_FILES[n] for n in CLEAN_FILES}),
        ),
        "decomposed": (
            "g.zip",
            create_zip({n.replace("\u00e9", "e\u0301"): CLEAN_FILES[n] for n in CLEAN_FILES}),
        ),
        "tar of dot": ("g.tar.gz", create_tar_gz(add_prefix("./", UNFILTERED_FILES))),
        "tgz": ("g.tgz", create_tar_gz(add_prefix("g/", CLEAN_FILES))),
        "decompressed by a browser": ("g.tar.gz", pack_tar(CLEAN_FILES)),
        "zip in zip": (
            "g.zip",
            create_zip({"g/code.zip": create_zip(CLEAN_FILES), "g/report.pdf": b""}),
        ),
    }.values(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_read_submission_files_normalizes_archives(read_archive, name, data):
    assert read_archive(name, data) == CLEAN_FILES


def test_hash_files_is_equal_for_directory_and_zip(tmp_path, read_archive):
    directory_files = read_submission_files(write_files(tmp_path / "g", UNFILTERED_FILES))
    assert hash_files(directory_files) == hash_files(read_archive("g.zip", create_zip(CLEAN_FILES)))


def test_hash_files_covers_names_and_boundaries():
    variants = [{"a": b"bc"}, {"ab": b"c"}, {"a": b"b", "c": b""}, {"a": b"bd"}]
    assert len(set(map(hash_files, variants))) == len(variants)


def test_read_submission_files_decodes_undeclared_utf8_names(read_archive):
    data = create_zip({"cafXX.py": b""}).replace(b"XX", "\u00e9".encode())
    assert list(read_archive("g.zip", data)) == ["caf\u00e9.py"]


def test_read_submission_files_unpacks_only_archive_in_directory(tmp_path):
    assert (
        read_submission_files(
            write_files(tmp_path, {"g.tgz": create_tar_gz(CLEAN_FILES), ".DS_Store": b""})
        )
        == CLEAN_FILES
    )


def test_read_submission_files_reads_single_source_file(read_archive):
    assert read_archive("my player (1).py", b"x") == {"my player (1).py": b"x"}


def test_read_submission_files_ignores_virtualenv_in_root(tmp_path):
    write_files(tmp_path, CLEAN_FILES | {"pyvenv.cfg": b"", "lib/six.py": b"", "bin/pip": b""})
    (tmp_path / "bin/python").symlink_to("/usr/bin/python3")
    (tmp_path / "lib64").symlink_to("lib")
    assert read_submission_files(tmp_path) == CLEAN_FILES


def test_read_submission_files_uses_manifest_directory_as_root(read_archive):
    data = create_zip({"g/report.pdf": b"", "g/code/submission.yaml": b"", "g/code/a/b.py": b""})
    assert list(read_archive("g.zip", data)) == ["a/b.py", "submission.yaml"]


def test_read_submission_files_keeps_imported_package(read_archive):
    package = {"bot/plan.py": b"", "bot/player.py": b"from bot.plan import x"}
    assert read_archive("g.zip", create_zip(add_prefix("g/", package))) == package


@pytest.mark.parametrize("create_archive", [create_zip, create_tar_gz])
@pytest.mark.parametrize(
    ("name", "expected_message"),
    [
        ("../x.py", "outside"),
        ("a/../../x.py", "outside"),
        ("..\\x.py", "outside"),
        ("/tmp/x.py", "outside"),
        ("C:\\x.py", "outside"),
        ("player.py/x.py", "both a file and a directory"),
        ("x" * 256, "too long"),
        ("a/" * 50 + "x", "too long"),
    ],
)
def test_read_submission_files_rejects_unsafe_paths(
    read_archive, create_archive, name, expected_message
):
    with pytest.raises(InvalidSubmissionError, match=expected_message):
        read_archive("g.zip", create_archive({"player.py": b"", name: b""}))


def test_read_submission_files_rejects_non_text_paths(read_archive):
    with pytest.raises(InvalidSubmissionError, match="NUL"):
        read_archive("g.zip", create_zip({"aXX.py": b""}).replace(b"XX", b"\0\0"))
    with pytest.raises(InvalidSubmissionError, match="UTF-8"):
        read_archive("g.tgz", create_tar_gz({"caf\udce9.py": b""}))


@pytest.mark.parametrize("target", ["../secret", "{tmp}/secret", "..", "sub/../../secret"])
def test_read_submission_files_rejects_links_to_outside(tmp_path, read_archive, target):
    target = target.format(tmp=tmp_path)
    directory = write_files(tmp_path, {"secret": b"s", "g/player.py": b""}) / "g"
    (directory / "link").symlink_to(target)
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    for read_link in (
        lambda: read_submission_files(directory),
        lambda: read_archive("g.zip", create_zip({link: target})),
        lambda: read_archive(
            "g.tar", create_tar_header("link", type=tarfile.SYMTYPE, linkname=target)
        ),
        lambda: unpack_tar(create_tar_header("link", type=tarfile.LNKTYPE, linkname=target)),
    ):
        with pytest.raises(InvalidSubmissionError, match="'link' points outside"):
            read_link()


def test_read_submission_files_copies_links_and_skips_fifos(tmp_path):
    write_files(tmp_path, {"v2/best.py": b"x"})
    (tmp_path / "player.py").symlink_to("v2/best.py")
    os.mkfifo(tmp_path / "pipe")
    assert read_submission_files(tmp_path) == {"player.py": b"x", "v2/best.py": b"x"}
    hard_link_tar = create_tar_header("a/copy", type=tarfile.LNKTYPE, linkname="b/c") + pack_tar(
        {"b/c": b"x"}
    )
    assert unpack_tar(hard_link_tar) == {"a/copy": b"x", "b/c": b"x"}


def test_read_submission_files_rejects_link_cycle(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InvalidSubmissionError, match="does not resolve"):
        read_submission_files(tmp_path)


def test_read_submission_files_checks_limits_before_reading(tmp_path, read_archive):
    with (tmp_path / "model.bin").open("wb") as file:
        file.truncate(1 << 40)
    with pytest.raises(InvalidSubmissionError, match=r"limit is 100 MiB.*model\.bin"):
        read_submission_files(tmp_path)
    with pytest.raises(InvalidSubmissionError, match="5,001 files"):
        read_archive(
            "g.zip", create_zip(dict.fromkeys(map(str, range(5001)), b""), zipfile.ZIP_STORED)
        )
    with pytest.raises(InvalidSubmissionError, match="unpacks to more"):
        read_archive("g.tgz", gzip.compress(create_tar_header(".git/x", size=MAX_LISTED_BYTES)))
    with pytest.raises(InvalidSubmissionError, match="invalid header size"):
        read_archive(
            "g.tgz", gzip.compress(create_tar_header("x", type=tarfile.XHDTYPE, size=1 << 30))
        )


def test_read_submission_files_counts_link_copies_toward_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(loader, "MAX_BYTES", 15)
    (write_files(tmp_path, {"a": bytes(10)}) / "b").symlink_to("a")
    with pytest.raises(InvalidSubmissionError, match="the limit is"):
        read_submission_files(tmp_path)


@pytest.mark.parametrize(
    ("name", "data", "expected_message"),
    [
        ("g.rar", b"Rar!", "unsupported archive format"),
        ("g.zip", b"<html>", "neither a zip nor a tar"),
        ("g.zip", create_zip(CLEAN_FILES)[:-30], "corrupt"),
        ("g.tgz", create_tar_gz(CLEAN_FILES)[:-60], "corrupt"),
        ("g.tgz", create_tar_gz(CLEAN_FILES)[:-8] + bytes(8), "CRC"),
        ("g.zip", create_zip({".DS_Store": b""}), "empty"),
        ("g.zip", create_zip(CLEAN_FILES, zipfile.ZIP_BZIP2), "Deflate"),
        (
            "g.zip",
            reduce(lambda inner, _: create_zip({"a.zip": inner}), range(4), b""),
            "archives are nested",
        ),
    ],
    ids=range(8),
)
def test_read_submission_files_explains_unreadable_archive(
    read_archive, name, data, expected_message
):
    with pytest.raises(InvalidSubmissionError, match=expected_message):
        read_archive(name, data)


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from([create_zip(CLEAN_FILES), create_tar_gz(CLEAN_FILES)]),
    st.integers(0, 999),
    st.binary(max_size=4),
)
def test_read_submission_files_reads_or_rejects_corrupt_archive(
    read_archive, data, offset, corruption
):
    offset %= len(data)
    try:
        files = read_archive("g.zip", data[:offset] + corruption + data[offset + len(corruption) :])
    except InvalidSubmissionError:
        return
    assert unpack_tar(pack_tar(files)) == files


def test_pack_tar_is_deterministic_and_round_trips_all_files():
    files = add_prefix(".tourney/", UNFILTERED_FILES) | {".tourney/" + "\u00e9" * 100: b""}
    assert pack_tar(files) == pack_tar(dict(reversed(files.items())))
    assert unpack_tar(pack_tar(files)) == files
    assert unpack_tar(pack_tar({})) == {}
