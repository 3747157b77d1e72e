import json
import zipfile

import numpy as np
import pytest
from helpers import HEADERS, STORED, host
from numpy.testing import assert_array_equal

from vecsim import Policy, Simulator

FAVOURITE = HEADERS / "favourite.h"


def forge(path, **changes):
    about = {"format": "vecsim weights", "version": 1, "policy": "features", "options": {}} | changes
    np.savez(path, about=json.dumps(about), parameters=np.zeros(9, np.float32))
    return path


def test_a_policy_comes_back_whole_and_numpy_can_read_it(xp, tmp_path):
    parameters = np.random.default_rng(0).normal(size=(3, 9)).astype(np.float32)
    Policy("ntuple", parameters=xp.asarray(parameters), options={"tuples": np.int64(8), "rate": 0.5}).save(
        tmp_path / "a.npz"
    )
    loaded = Policy.load(tmp_path / "a.npz", options={"depth": 2, "rate": 0})
    assert (loaded.source, loaded.options) == ("ntuple", {"tuples": 8, "rate": 0, "depth": 2})
    assert_array_equal(loaded.parameters, parameters, strict=True)
    with np.load(tmp_path / "a.npz", allow_pickle=False) as file:
        assert_array_equal(file["parameters"], parameters)
    assert [file.name for file in tmp_path.iterdir()] == ["a.npz"]


def test_format_version_1_opens():
    policy = Policy.load(STORED / "weights-1.npz")
    assert (policy.source, policy.parameters.tolist()) == ("features", [-1, 1, -1, -1, -4, -1, 0, 0, 0])


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    Policy("features", parameters=[1] * 9).save(tmp_path / "a.npz")

    def fail(*_, **__):
        raise OSError("no space left")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fail)
        with pytest.raises(OSError, match="no space"):
            Policy("features", parameters=[2] * 9).save(tmp_path / "a.npz")
    assert Policy.load(tmp_path / "a.npz").parameters.tolist() == [1] * 9
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.unoptimised
def test_a_file_cannot_name_code_to_compile(tmp_path):
    with pytest.raises(ValueError, match="not built in; give that header"):
        Policy.load(forge(tmp_path / "a.npz", policy=str(FAVOURITE)))
    Policy(FAVOURITE, parameters=[2]).save(tmp_path / "mine.npz")
    sim = Simulator("2048", 1, device="cpu", keep_actions=1)
    sim.run(1, Policy.load(tmp_path / "mine.npz", source=FAVOURITE))
    assert host(sim.recent_actions()).tolist() == [[2]]


def test_every_cut_or_flipped_byte_is_refused_or_harmless(tmp_path):
    whole, path = (STORED / "weights-1.npz").read_bytes(), tmp_path / "a.npz"
    for place in range(len(whole)):
        path.write_bytes(whole[:place])
        with pytest.raises(ValueError, match="is damaged"):
            Policy.load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x11]) + whole[place + 1 :])
        try:
            outcome = Policy.load(path).parameters.tolist()
        except ValueError as error:
            outcome = "is damaged" in str(error)
        assert outcome in (True, [-1, 1, -1, -1, -4, -1, 0, 0, 0])


def test_foreign_and_newer_files_get_clear_errors(tmp_path):
    np.savez(tmp_path / "other.npz", x=[1])
    np.savez(tmp_path / "pickled.npz", about=np.array({"a": 1}))
    zipfile.ZipFile(tmp_path / "empty.npz", "w").close()
    for name in ("other.npz", "pickled.npz", "empty.npz"):
        with pytest.raises(ValueError, match="not a file of vecsim's weights"):
            Policy.load(tmp_path / name)
    with pytest.raises(ValueError, match="format version 3, and this vecsim reads up to 2"):
        Policy.load(forge(tmp_path / "new.npz", version=3))
    with pytest.raises(FileNotFoundError):
        Policy.load(tmp_path / "missing.npz")
    with pytest.raises(ValueError, match="no parameters to save"):
        Policy("mcts").save(tmp_path / "a.npz")
