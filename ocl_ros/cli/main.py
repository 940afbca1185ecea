"""The `ocl` command."""

import os
import signal
import sys

import typer

from ocl_ros.cli import ask, bench, doctor, live, offline, rooms, teach, train
from ocl_ros.cli.console import say
from ocl_ros.values.errors import OclError

_TRAINING_EXTRAS = (
    "matplotlib",
    "pyactup",
    "pycocotools",
    "sklearn",
    "tensorboard",
    "transformers",
)

app = typer.Typer(
    help="What is in a room, how things relate, and what kind of room it is.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # drawing the help with rich takes longer than all the rest
)
app.add_typer(offline.app)
app.add_typer(ask.app)
app.add_typer(rooms.app)
app.add_typer(teach.app)
app.add_typer(live.app)
app.add_typer(doctor.app)
app.add_typer(train.app, name="train")
app.add_typer(bench.app, name="bench")


def main() -> None:
    # So that scratch files are cleared away, as after Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Bad input gets one line of ours, and none from the decoders.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        app(prog_name="ocl")
    except OclError as error:
        reason = str(error)
    except OSError as error:
        reason = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except ModuleNotFoundError as error:
        if error.name not in _TRAINING_EXTRAS:
            raise
        reason = f"this needs {error.name}: install ocl_ros's `train` extra"
    say(f"ocl: {reason}")
    sys.exit(1)


if __name__ == "__main__":
    main()
