"""Saving, loading and restoring a mapper's map, so that no map's only copy is ever lost."""

from __future__ import annotations

import fcntl
import itertools
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocl_ros.camera.transforms import is_odometry
from ocl_ros.graph.annotations import Annotations
from ocl_ros.graph.ids import LARGEST
from ocl_ros.graph.maps import Map
from ocl_ros.graph.probation import Probation
from ocl_ros.graph.records import write_map
from ocl_ros.graph.restoring import read_map
from ocl_ros.graph.shelf import Shelf
from ocl_ros.graph.stage import Mapper
from ocl_ros.values.errors import InputError
from ocl_ros.values.scene import SceneGraph

_LEASE = 1000  # ids that are noted on disk as used before any of them is
_ODOMETRY_FILES = 5
_ABANDONED = 600.0  # seconds after which a scratch file is that of a save that was killed


class Keeper:
    """`owner` is the node's full name, from which its own files get theirs."""

    def __init__(self, mapper: Mapper, owner: str) -> None:
        self._mapper, self._shelf = mapper, Shelf(mapper.config.folder)
        self._name = self._stem = owner.strip("/").replace("/", ".")
        self._annotations: dict[int, Annotations] = {}  # by epoch
        self._lock: int | None = None  # a locked file, with the first id that is surely unused
        self._leased = 0
        self._autosave = ""  # the name of the file that a restart restores
        self._held: int | None = None  # the epoch of the map in it
        self._odometry_file: tuple[int, Path] | None = None  # and the epoch of the map in it
        self._on_disk = (0, 0)  # the epoch and revision that were last autosaved
        self._as_loaded = (0, 0)  # likewise, of the last file that was loaded
        self._refusals: list[str] = []
        self._fault = ""
        self.restored: Path | None = None
        if mapper.config.autosave:
            mapper.on_leave = self._on_leave
            with self._reporting():
                self._claim()

    @property
    def annotations(self) -> Annotations:
        return self._annotations_of(self._mapper.map)

    def warnings(self) -> list[str]:
        return [*self._refusals, *filter(None, [self._fault])]

    def save(self, name: str) -> Path:
        path = self._shelf.to_write(name)
        self._write(self._mapper.map, path)
        return path

    def load(self, name: str) -> tuple[Path, Path | None]:
        """Returns the file, and the one in which the map before it is kept."""
        path, mapper = self._shelf.to_read(name), self._mapper
        loaded, scene = read_map(
            path, mapper.ids, mapper.config.min_confidence, epoch=mapper.new_epoch()
        )
        kept = self._keep(mapper.map)
        mapper.adopt(loaded)
        self._annotations = {loaded.epoch: Annotations(scene)}
        self._as_loaded = loaded.epoch, loaded.revision
        self._begin()
        return path, kept

    def reset(self) -> Path | None:
        """Returns the file in which the map is kept. If it cannot be written, nothing is reset."""
        kept = self._keep(self._mapper.map)
        self._mapper.reset()
        self._begin()
        return kept

    def autosave(self, scene: SceneGraph | None = None) -> None:
        """`scene` spares a snapshot, if it is whole and no frame has come since."""
        current = self._mapper.map
        state = current.epoch, current.revision
        if not self._mapper.config.autosave or not current.fixed or state == self._on_disk:
            return
        if self._mapper.probation and self._mapper.probation.doubted:
            return  # the file may be the only sound copy of another place's map
        with self._reporting():
            self._claim()
            if is_odometry(current.frame):
                self._write(current, self._for_odometry(current), scene)
            else:
                self._make_way(current.epoch)
                self._write(current, self._shelf.path(self._autosave), scene)
                self._held = current.epoch
            self._on_disk, self._fault = state, ""

    def lease_ids(self) -> None:
        """Before ids are published: a restart after a kill then goes on beyond them."""
        if self._mapper.ids.upcoming > self._leased:
            with self._reporting():
                self._note_ids(self._mapper.ids.upcoming + _LEASE)

    def close(self) -> None:
        self.autosave()
        with self._reporting():
            self._note_ids(self._mapper.ids.upcoming)
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            self._fault = f"the map cannot be autosaved in {self._shelf.folder}: {reason}"

    def _claim(self) -> None:
        """Takes a name that no running node has, and restores what was autosaved under it."""
        if self._lock is not None:
            return
        self._shelf.folder.mkdir(parents=True, exist_ok=True)
        for stem in _series(self._name):
            lock = os.open(self._shelf.path(f".{stem}", ".ids"), os.O_RDWR | os.O_CREAT, 0o644)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:  # a node of the same name, in another ROS domain
                os.close(lock)
        self._lock, self._stem, noted = lock, stem, os.read(lock, 16).strip()
        if noted.isdigit() and int(noted) < LARGEST:
            self._mapper.ids.skip_to(int(noted))
        self._restore()
        for scratch in self._shelf.folder.glob(f".{'[0-9a-f]' * 32}.json"):
            if time.time() - scratch.lstat().st_mtime > _ABANDONED:
                scratch.unlink(missing_ok=True)

    def _restore(self) -> None:
        mapper, refused = self._mapper, []
        for name in _series(f"{self._stem}.autosave"):
            self._autosave = name
            if not os.path.lexists(self._shelf.folder / f"{self._autosave}.json"):
                break
            try:
                path, least = self._shelf.path(self._autosave), mapper.config.min_confidence
                saved, scene = read_map(
                    path, mapper.ids, least, epoch=mapper.new_epoch(), same_epoch=True
                )
            except (InputError, OSError) as error:
                refused.append(error)
                continue
            if saved.fixed and not is_odometry(saved.frame) and mapper.map.blank:
                mapper.adopt(saved)
                mapper.probation = Probation(saved)
                self._annotations = {saved.epoch: Annotations(scene)}
                self.restored, self._held = path, saved.epoch
                self._on_disk = saved.epoch, saved.revision
            break
        self._refusals = [
            f"{error}; it is left as it is, and autosaves go to {self._autosave}.json"
            for error in refused
        ]

    def _note_ids(self, upcoming: int) -> None:
        """In place, since the lock is on this file; so few bytes are written all or not at all."""
        if self._lock is not None:
            os.pwrite(self._lock, b"%15d\n" % upcoming, 0)
            os.fsync(self._lock)
            self._leased = upcoming

    def _begin(self) -> None:
        """After `load` or `reset`, a restart must not bring back the map before."""
        if self._lock is not None:
            with self._reporting():
                self.autosave()
                self._make_way(self._mapper.epoch)

    def _make_way(self, epoch: int) -> None:
        """Moves another map out of the autosave file."""
        path = self._shelf.path(self._autosave)
        if self._held != epoch and path.exists():
            path.rename(self._shelf.next_numbered(f"{self._stem}.kept"))
        self._held = epoch

    def _keep(self, ended: Map) -> Path | None:
        """Gives a map a file of its own, unless it is empty, or just as it was loaded."""
        path = None
        if ended.fixed and self._mapper.config.autosave:
            scene = ended.snapshot()
            if ended.objects and (ended.epoch, ended.revision) != self._as_loaded:
                path = self._shelf.next_numbered(f"{self._stem}.kept")
                if is_odometry(ended.frame):
                    path = self._for_odometry(ended)
                self._write(ended, path, scene)
            if self._held == ended.epoch and path:
                self._shelf.path(self._autosave).unlink(missing_ok=True)
        return path

    def _on_leave(self, ended: Map) -> None:
        with self._reporting():
            self._keep(ended)

    def _for_odometry(self, source: Map) -> Path:
        """Each boot leaves such a map, and none is of use to the next, so only the last few stay."""
        if self._odometry_file is None or self._odometry_file[0] != source.epoch:
            stem = f"{self._stem}.odometry"
            self._odometry_file = source.epoch, self._shelf.next_numbered(stem)
            for old in list(self._shelf.numbered(stem).values())[: 1 - _ODOMETRY_FILES]:
                old.unlink()
        return self._odometry_file[1]

    def _write(self, source: Map, path: Path, scene: SceneGraph | None = None) -> None:
        write_map(source, self._annotations_of(source).on(scene or source.snapshot()), path)

    def _annotations_of(self, source: Map) -> Annotations:
        if source.epoch not in self._annotations:
            parked = self._mapper.parked
            self._annotations = {
                **{k: v for k, v in self._annotations.items() if parked and k == parked.epoch},
                source.epoch: Annotations(SceneGraph(epoch=source.epoch)),
            }
        return self._annotations[source.epoch]


def _series(name: str) -> Iterator[str]:
    return itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
