"""The one folder that maps are saved in. Anyone on the ROS graph can name a file in it."""

from __future__ import annotations

import re
from pathlib import Path

from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import home_folder
from ocl_ros.values.listing import first_few
from ocl_ros.values.scene_file import read_scene

_LISTED = 8  # saved maps in a refusal


class Shelf:
    """Only the nodes' own files have a dot in their names, so no request can overwrite one."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).expanduser().absolute() if folder else home_folder() / "scenes"

    def path(self, name: str, suffix: str = ".json") -> Path:
        path = self.folder / f"{name}{suffix}"
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise InputError(f"{path} is a link or not a plain file")
        return path

    def to_write(self, name: str) -> Path:
        if not re.fullmatch(r"[\w-]{0,100}", name):
            raise InputError("a name is up to 100 letters, digits, - and _")
        path = self.path(name or "scene")
        if path.exists():
            try:
                read_scene(path)
            except InputError as error:
                raise InputError(f"{error}; it is not overwritten") from error
        return path

    def to_read(self, name: str) -> Path:
        if not re.fullmatch(r"([\w-][\w.-]{0,240})?", name):
            raise InputError("a name is letters, digits, -, _ and dots, and never a path")
        path = self.path(name.removesuffix(".json") or "scene")
        if not path.exists():
            names = sorted(other.stem for other in self.folder.glob("[!.]*.json"))
            raise InputError(f"there is no {path}; saved: {first_few(names, _LISTED) or 'none'}")
        return path

    def numbered(self, stem: str) -> dict[int, Path]:
        """The files `<stem>-<number>.json`, by rising number."""
        found = {path.stem[len(stem) + 1 :]: path for path in self.folder.glob(f"{stem}-*.json")}
        return dict(sorted((int(n), path) for n, path in found.items() if n.isdecimal()))

    def next_numbered(self, stem: str) -> Path:
        return self.path(f"{stem}-{max(self.numbered(stem), default=0) + 1}")
