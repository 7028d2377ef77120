import pytest

from hive.errors import Invalid
from hive.log.blobs import BlobStore, blob_name, pack, unpack

BLOBS = {blob_name(each): each for each in (b"one", b"", b"three")}


def test_what_was_put_is_there_after_a_restart_and_drafts_are_not(tmp_path):
    BlobStore(tmp_path / "blobs").put(BLOBS)
    (tmp_path / "blobs/draft-x").write_bytes(b"half")
    store = BlobStore(tmp_path / "blobs")
    assert {name: store.get(name) for name in store.recover()} == BLOBS
    assert not (tmp_path / "blobs/draft-x").exists()


def test_one_wrong_content_refuses_them_all(tmp_path):
    store = BlobStore(tmp_path / "blobs")
    with pytest.raises(Invalid, match="does not match"):
        store.put(BLOBS | {blob_name(b"four"): b"five"})
    assert store.recover() == set()


def test_a_damaged_blob_is_not_given_out_and_a_path_is_no_name(tmp_path):
    store = BlobStore(tmp_path)
    store.put(BLOBS)
    (tmp_path / blob_name(b"one")).write_bytes(b"onf")
    assert store.get(blob_name(b"one")) is None
    with pytest.raises(Invalid, match="not the name"):
        store.get("../log.sqlite")


def test_packing_is_undone_and_checked():
    sizes, body = pack(BLOBS)
    assert unpack(sizes, body) == BLOBS
    with pytest.raises(Invalid):
        unpack(sizes, body[:-1])
