import pytest
from typer.testing import CliRunner

from ocl_ros.cli.main import app
from ocl_ros.perception.model_files import ModelFiles


@pytest.fixture(scope="session")
def ocl():
    """In this process, which has torch already. Returns what the command printed."""

    def run(*words):
        result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture(scope="session")
def rendered(ocl, tmp_path_factory):
    path = tmp_path_factory.mktemp("site") / "train.json"
    ocl("train", "render", "--rooms", 1, "--seed", 5, "--out", path)
    return path


@pytest.fixture
def out(model, tmp_path):
    """For a model, whose export is then taken out of the cache."""
    yield (path := tmp_path / "own.safetensors")
    if path.exists():
        ModelFiles.of(str(path)).head_onnx.unlink(missing_ok=True)
