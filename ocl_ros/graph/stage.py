"""The scene graph: Slots in, a lasting SceneGraph out. It decides which map a frame belongs to."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from ocl_ros.camera.placement import WORLD_FRAMES
from ocl_ros.camera.transforms import is_odometry
from ocl_ros.graph.cameras import Cameras
from ocl_ros.graph.ids import Ids
from ocl_ros.graph.inventory import MOST_OBJECTS
from ocl_ros.graph.maps import Map
from ocl_ros.graph.names import Names
from ocl_ros.graph.odometry import Odometry
from ocl_ros.graph.places import MOST_PLACES
from ocl_ros.graph.probation import Probation
from ocl_ros.graph.shifts import Shift
from ocl_ros.values.configs import GraphConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.scene import SceneGraph
from ocl_ros.values.slots import Slots

LARGE = 200  # objects, beyond which only the robot's vicinity is shown at the full rate
_WHOLE_PACE = 40.0  # objects a second that a large map's whole snapshots may come to
_GRACE = 5.0  # seconds for which a loaded map waits for its frame before another is begun
_UNDER_WAY = 2.0  # seconds for which slots may still bear a name that is forgotten
_NOTICE = 5.0  # seconds for which a warning stands


class Mapper:
    def __init__(self, config: GraphConfig, *, epoch: int = 0) -> None:
        self.config, self.ids = config, Ids()
        self.on_leave: Callable[[Map], None] = lambda _: None  # gets a map that the data has ended
        self.parked: Map | None = None  # a loaded map whose frame has not come
        self.probation: Probation | None = None  # of a map that nobody asked for by name
        self._epoch, self._cameras = epoch, Cameras()
        self._notices: dict[str, float] = {}
        self._waiting = math.inf  # since when slots have come in other frames than a loaded map's
        self._taught: frozenset[str] = frozenset()
        self._forgotten: dict[str, float] = {}  # and until when slots may still be on their way
        self.reset()

    @property
    def epoch(self) -> int:
        return self.map.epoch

    @property
    def due(self) -> bool:
        """Whether it is time for a snapshot."""
        return self._cameras.now - self._shown >= 1 / self.config.rate

    @property
    def whole_interval(self) -> float:
        """The least seconds between snapshots of the whole map; 0 unless it is large."""
        count = len(self.map.objects)
        return count / _WHOLE_PACE if count > LARGE else 0.0

    @property
    def whole_due(self) -> bool:
        return self._cameras.now - self._shown_whole >= self.whole_interval

    def new_epoch(self) -> int:
        self._epoch += 1
        return self._epoch

    def reset(self) -> None:
        self.adopt(self._blank())

    def adopt(self, new: Map) -> None:
        self._epoch, self.parked, self._odometry = max(self._epoch, new.epoch), None, Odometry()
        self.probation = None
        self._switch(new)

    def update(self, slots: Slots) -> None:
        before, slots = self._cameras.now, self._cameras.admit(slots)
        now = self._cameras.now
        if self._forgotten:
            slots = self._without_forgotten(slots)
        if not self._choose_map(slots):
            where = f"is in {slots.frame}" if slots.fixed else "has no pose"
            self._notice(
                f"{slots.camera} {where}, so it is left out of the map in {self.map.frame}"
            )
            if self.map.latest:
                self.map.rooms.glimpse(slots, now - before, fresh=not slots.repeated)
            return
        verdict = self._odometry.judge(slots, now) if slots.fixed else "steady"
        if isinstance(verdict, Shift):
            self.map.shift(verdict)
        elif verdict == "unsure":
            self._notice("frames are left out until the localiser and the odometry agree")
            return
        elif verdict == "reset":
            self._notice(f"the odometry was reset, so the map in {slots.frame} starts afresh")
            self._leave(self._blank())
        self.map.update(slots, now, now - before)
        if self.probation and self.probation.map is self.map:
            self.probation.update()
            if self.probation.failed:
                self._notice("the restored map does not fit what is seen, so a new one begins")
                self._switch(self._blank())
                self.map.update(slots, now, now - before)
            if self.probation.failed or self.probation.passed:
                self.probation = None

    def snapshot(self, *, whole: bool = True) -> SceneGraph:
        self._shown = self._cameras.now
        if whole:
            self._shown_whole = self._shown
        return self.map.snapshot(whole=whole)

    def camera(self, name: str = "") -> str:
        """The one of that name, or else the observer."""
        heard = self._cameras.names
        if not heard:
            raise InputError("no image has come yet")
        if name and name not in heard:
            raise InputError(f"no camera's frame is {name!r}; there are: {', '.join(heard)}")
        return name or (self.map.latest.camera if self.map.latest else heard[-1])

    def name(self, key: int, label: str) -> None:
        """This label has just been taught, from the thing with this id if there is one."""
        self._forgotten.pop(label, None)
        self._taught |= {label}
        if key in self.map.inventory.things:
            self.map.rename(key, Names.given(label))

    def retain(self, taught: Iterable[str]) -> bool:
        """Takes every other taught name off the things. Returns whether any had one."""
        before, self._taught, changed = self._taught, frozenset(taught), False
        self._forgotten |= dict.fromkeys(before, self._cameras.now + _UNDER_WAY)
        self._forgotten = {k: v for k, v in self._forgotten.items() if k not in self._taught}
        for each in filter(None, (self.map, self.parked)):
            for key, thing in each.inventory.things.items():
                if not self._taught.issuperset(thing.names.shares):
                    each.rename(key, thing.names.among(self._taught))
                    changed = True
        return changed

    def warnings(self) -> list[str]:
        found = [text for text, time in self._notices.items() if self._cameras.now - time < _NOTICE]
        if self.parked:
            found.append(f"the saved map waits for poses in {self.parked.frame}")
        if self.map.inventory.full:
            found.append(f"the map is full: no objects are added past {MOST_OBJECTS}")
        if self.map.rooms.places.full:
            found.append(f"the map is full: no places are added past {MOST_PLACES}")
        return found

    def _without_forgotten(self, slots: Slots) -> Slots:
        self._forgotten = {k: v for k, v in self._forgotten.items() if v > self._cameras.now}
        kept = (
            replace(slot, taught="", taught_score=0.0) if slot.taught in self._forgotten else slot
            for slot in slots.slots
        )
        return replace(slots, slots=tuple(kept))

    def _choose_map(self, slots: Slots) -> bool:
        """Whether the slots have a place in the map, which they may have changed."""
        current, parked, now = self.map, self.parked, self._cameras.now
        rank, own = _rank(slots.frame, fixed=slots.fixed), _rank(current.frame, fixed=current.fixed)
        if parked and slots.fixed and slots.frame == parked.frame and rank <= own:
            self.parked, self._odometry = None, Odometry()
            self._leave(parked)
        elif current.blank or (current.fixed and slots.fixed and slots.frame == current.frame):
            pass
        elif current.latest is None:
            self._waiting = min(self._waiting, now)
            if current.fixed and now - self._waiting < _GRACE:
                return False
            self.parked = current if current.fixed else None
            self._switch(self._blank())
        elif rank < own:
            self._odometry = Odometry()
            ours = is_odometry(current.frame) and current.fixed and not current.loaded
            if ours and slots.correction is not None:
                current.shift(Shift(slots.correction, -math.inf, certain=True))
            else:
                self._leave(self._blank())
        else:
            return not current.fixed
        return True

    def _blank(self) -> Map:
        return Map(self.ids, self.new_epoch(), self.config.min_confidence)

    def _leave(self, new: Map) -> None:
        self.on_leave(self.map)
        self._switch(new)

    def _switch(self, new: Map) -> None:
        self.map: Map = new
        self._shown = self._shown_whole = -math.inf
        self._waiting = math.inf

    def _notice(self, text: str) -> None:
        now = self._cameras.now
        self._notices = {old: t for old, t in self._notices.items() if now - t < _NOTICE} | {
            text: now
        }


def _rank(frame: str, *, fixed: bool) -> int:
    """Lower for a better frame to map in."""
    if not fixed:
        return len(WORLD_FRAMES)
    name = "odom" if is_odometry(frame) else frame
    return WORLD_FRAMES.index(name) if name in WORLD_FRAMES else 0
