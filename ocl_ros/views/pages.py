"""Self-contained HTML pages, from the templates in this folder."""

from __future__ import annotations

import base64
from collections.abc import Callable, Mapping
from pathlib import Path

import cv2
import jinja2
import numpy as np

from ocl_ros.values.folders import replacing


def write_page(
    path: Path, template: str, *, filters: Mapping[str, Callable] | None = None, **values: object
) -> None:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True
    )
    pages.filters.update(filters or {})
    page = pages.get_template(template).render(values)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")  # a path may not be UTF-8


def inlined(picture: np.ndarray, suffix: str, *options: int) -> str:
    """In base64, for a `data:` address. The options are those of `cv2.imencode`."""
    return base64.b64encode(cv2.imencode(suffix, picture, list(options))[1]).decode()
