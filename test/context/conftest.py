import pytest

from ocl_ros.context.memory import SHIPPED_MEMORY, Memory
from ocl_ros.context.stage import Context
from ocl_ros.training.room_views import read_layouts
from ocl_ros.values.configs import ContextConfig


@pytest.fixture(scope="session")
def memory():
    return Memory.load(SHIPPED_MEMORY)


@pytest.fixture(scope="session")
def real_layouts(data):
    return read_layouts(data / "layouts/dev.jsonl.gz")


@pytest.fixture
def context(memory, tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_HOME", str(tmp_path))
    return Context(ContextConfig(), memory)
