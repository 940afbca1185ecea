import os
from pathlib import Path

import pytest
from hypothesis import settings

from ocl_ros.perception.model_files import ModelFiles
from ocl_ros.sim.recording import record
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import tour

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # as Humble always does
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    os.environ["OCL_HOME"] = str(tmp_path_factory.mktemp("home"))
    return Path(os.environ["OCL_HOME"])


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).parents[2] / "shared/data"
    if not folder.exists():
        pytest.skip(f"the real recordings and photos are not in {folder}")
    return folder


@pytest.fixture(scope="session")
def model():
    files = ModelFiles.of()
    files.fetch()
    return files


@pytest.fixture(scope="session")
def tour_bag(tmp_path_factory):
    path, room = tmp_path_factory.mktemp("bags") / "tour", furnish("boardroom", 3)
    record(room, tour(room, frames=45, seed=3), path)
    return path
