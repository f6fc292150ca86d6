"""Writes scores as JSON and as one self-contained page."""

import base64
import io
import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from depth_inpaint_ros.evaluation.peers import PEERS
from depth_inpaint_ros.files import staged


def _plots(report: dict[str, Any], kind: str) -> bytes:
    figure = Figure((11, 4), layout="constrained")
    coverage, calibration = figure.subplots(1, 2)
    calibration.plot((0, 1), (0, 1), ":", color="grey")
    for name, curves in report["curves"][kind].items():
        label = name.replace("$", r"\$")
        coverage.plot(curves["coverage_pct"], curves["mae_mm"], label=label)
        calibration.plot(curves["rated"], curves["right"], ".-")
    for marker, (name, scores) in zip("os^D", (item for item in report["holes"][kind].items() if item[0] in PEERS), strict=False):
        coverage.plot(scores["filled_pct"], scores["mae_mm"], marker, color="black", fillstyle="none", label=name)
    coverage.set(title=f"{kind}: error against coverage", xlabel="hidden pixels filled, %", ylabel="mean error, mm", yscale="log")
    calibration.set(title=f"{kind}: calibration", xlabel="confidence", ylabel="share on a surface and not behind")
    coverage.legend(ncols=2)
    figure.savefig(buffer := io.BytesIO(), format="png")
    return buffer.getvalue()


def write_json(path: Path, report: Any) -> None:
    """Scores that do not exist, such as the error when nothing was filled, become null."""
    plain = json.loads(json.dumps(report), parse_constant=lambda _: None)
    with staged(path) as draft:
        draft.write_text(json.dumps(plain, indent=1) + "\n")


def write_report(folder: Path, report: dict[str, Any], pictures: list[tuple[str, np.ndarray]]) -> None:
    pages = Environment(loader=PackageLoader("depth_inpaint_ros", "evaluation"), autoescape=True)
    pages.filters["base64"] = lambda data: base64.b64encode(data).decode()
    pages.filters["figure"] = lambda x: "-" if np.isnan(x) else f"{x:.4g}" if abs(x) < 1000 else f"{x:.0f}"
    page = pages.get_template("report.html").render(
        report=report,
        plots=[_plots(report, kind) for kind in report.get("curves", ())],
        pictures=[(caption, cv2.imencode(".jpg", picture)[1].tobytes()) for caption, picture in pictures],
    )
    with staged(folder) as draft:
        draft.mkdir()
        (draft / "report.html").write_text(page, "utf-8", "replace")
        write_json(draft / "scores.json", report)
