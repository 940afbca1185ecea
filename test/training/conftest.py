import pytest
from sparing import printed

from ocl_ros.perception.model_files import ModelFiles


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    path = tmp_path_factory.mktemp("site") / "train.json"
    printed("train", "render", "--rooms", 1, "--seed", 5, "--out", path)
    return path


@pytest.fixture
def out(model, tmp_path):
    """For a model, whose export is then taken out of the cache."""
    yield (path := tmp_path / "own.safetensors")
    if path.exists():
        ModelFiles.of(str(path)).head_onnx.unlink(missing_ok=True)
