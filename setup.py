"""For pip only: builds the ROS messages against the ROS wheels. colcon uses CMakeLists.txt alone."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Distribution, Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

# pyproject.toml asks for the wheels only on the platforms that have them.
AMENT = importlib.util.find_spec("ament_package")
SITE_PACKAGES = "lib/python{}.{}/site-packages".format(*sys.version_info)
PACKAGES = {"tf2_msgs": "compat/tf2_msgs", "vision_msgs": "compat/vision_msgs", "ocl_ros": "."}


class BuildWithDefinitions(build_py):
    """`ocl run --record` describes its messages from their files, with no need of ROS."""

    def run(self) -> None:
        super().run()
        for folder in () if self.editable_mode else ("msg", "compat/vision_msgs/msg"):
            target = Path(self.build_lib, "ocl_ros/definitions", folder)
            shutil.copytree(folder, target, dirs_exist_ok=True)


class BuildMessages(build_ext):
    def run(self) -> None:
        build = Path(self.build_temp).resolve()
        shutil.rmtree(build, ignore_errors=True)  # CMake's cache names the last build environment
        staged = build / "staged"
        for name, source in PACKAGES.items():
            self.cmake(source, build / name, staged)
        self.copy_generated(
            staged / "py/ocl_ros", Path("." if self.editable_mode else self.build_lib, "ocl_ros")
        )
        # The other two go in as data files, which an editable install keeps as well.
        for name in ("tf2_msgs", "vision_msgs"):
            self.copy_generated(staged / "py" / name, staged / SITE_PACKAGES / name)
        self.distribution.data_files[:] = [
            (str(file.parent.relative_to(staged)), [os.path.relpath(file)])
            for file in (*staged.glob("lib/**/*"), *staged.glob("share/**/*"))
            if file.is_file()
        ]

    def cmake(self, source: str, build: Path, staged: Path) -> None:
        prefix = str(Path(AMENT.origin).parents[4])
        options = {
            "BUILD_TESTING": "OFF",
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_INSTALL_PREFIX": staged,
            "CMAKE_PROJECT_INCLUDE": Path("compat/fix_wheels.cmake").resolve(),
            "PYTHON_INSTALL_DIR": "py",
            "Python3_EXECUTABLE": sys.executable,
        }
        configure = [
            "-S",
            source,
            "-B",
            build,
            "-GNinja",
            *(f"-D{k}={v}" for k, v in options.items()),
        ]
        environment = os.environ | {"AMENT_PREFIX_PATH": prefix, "CMAKE_PREFIX_PATH": prefix}
        for arguments in (configure, ["--build", build, "--target", "install"]):
            subprocess.run(["cmake", *arguments], env=environment, check=True)

    @staticmethod
    def copy_generated(package: Path, target: Path) -> None:
        target.mkdir(parents=True, exist_ok=True)
        (target / "__init__.py").touch()
        for file in (*package.glob("msg/*.py"), *package.glob("srv/*.py"), *package.glob("*.so")):
            (target / file.relative_to(package)).parent.mkdir(exist_ok=True)
            shutil.copy(file, target / file.relative_to(package))


class DistributionWithData(Distribution):
    def has_data(self) -> bool:
        """An editable install asks this before the build has listed the data files."""
        return True


if AMENT:
    setup(
        distclass=DistributionWithData,
        cmdclass={"build_py": BuildWithDefinitions, "build_ext": BuildMessages},
        ext_modules=[Extension("ocl_ros._messages", [])],
        data_files=[("share/ocl_ros", ["package.xml"])],
    )
else:
    setup(cmdclass={"build_py": BuildWithDefinitions})
