import pytest

from kagglebot.errors import KagglebotError
from kagglebot.hosts.archives import MAX_NESTING, unpack
from tests.stand_in import zipped


@pytest.fixture
def unpacked(tmp_path):
    def run(content):
        (tmp_path / "all.zip").write_bytes(content)
        out = tmp_path / "out"
        unpack(tmp_path / "all.zip", out)
        return {path.relative_to(out).as_posix(): path.read_text() for path in out.rglob("*") if path.is_file()}

    return run


def test_inner_archives_unpack_without_replacing_anything(unpacked):
    files = {
        "train.csv.zip": zipped({"train.csv": "rows"}),
        "train.zip": zipped({"1.jpg": "a", "2.jpg": "b"}),
        "test.zip": zipped({"1.jpg": "c", "2.jpg": "d"}),
        "extra.zip": zipped({"test.csv": "other"}),
        "test.csv": "kept",
    }
    assert unpacked(zipped(files)) == {
        "train.csv": "rows",
        "train/1.jpg": "a",
        "train/2.jpg": "b",
        "test/1.jpg": "c",
        "test/2.jpg": "d",
        "extra/test.csv": "other",
        "test.csv": "kept",
    }


@pytest.mark.parametrize("name", ["../outside.txt", "a/../../outside.txt", "..\\outside.txt"])
def test_a_path_that_leaves_the_folder_is_refused(name, unpacked, tmp_path):
    with pytest.raises(KagglebotError, match="outside its folder"):
        unpacked(zipped({"inner.zip": zipped({name: "x"})}))
    assert not list(tmp_path.rglob("*outside.txt"))


def test_damage_is_found(unpacked):
    content = bytearray(zipped({"train.csv": "".join(map(str, range(5000)))}))
    content[len(content) // 2] ^= 0xFF
    with pytest.raises(KagglebotError, match="not a whole zip"):
        unpacked(bytes(content))


def test_endless_nesting_is_refused(unpacked):
    content = zipped({"a.txt": "a"})
    for level in range(MAX_NESTING + 1):
        content = zipped({f"{level}.zip": content})
    with pytest.raises(KagglebotError, match="nested"):
        unpacked(content)
