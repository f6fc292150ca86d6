"""Counts and timings, gathered for `/diagnostics`."""

import time
from collections import Counter, deque

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

WINDOW = 5.0
"""Seconds that rates and latencies cover, and that a fault stays on show."""
PATIENCE = 2.0
"""Seconds without input before a warning."""
STAGES = ("wait", "inpaint", "publish", "total", "since_stamp")
COUNTS = ("received", "published", "skipped", "rejected", "unfilled")


class Health:
    """Appends to deques are atomic, and each count has one writer, so the node's two threads need no lock."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.last_input = self.started = time.monotonic()
        self.faults: dict[bytes, tuple[float, str]] = {}
        self.samples: dict[str, deque[tuple[float, float]]] = {name: deque(maxlen=1000) for name in (*STAGES, "input", "filled")}

    def record(self, **values: float) -> None:
        now = time.monotonic()
        for name, value in values.items():
            self.samples[name].append((now, value))

    def received(self) -> None:
        self.counts["received"] += 1
        self.last_input = time.monotonic()
        self.record(input=1)

    def fault(self, count: str, level: bytes, reason: str) -> None:
        self.counts[count] += 1
        self.faults[level] = (time.monotonic(), reason)

    @property
    def starved(self) -> bool:
        return time.monotonic() - self.last_input > PATIENCE

    def status(self, warning: str, normal: str, facts: dict[str, str]) -> DiagnosticStatus:
        """A recent fault comes first, then `warning` if there is one, then `normal`."""
        now = time.monotonic()
        recent = {
            name: np.array([s for s in samples.copy() if s[0] > now - WINDOW]).reshape(-1, 2)
            for name, samples in self.samples.items()
        }
        values = facts | {f"frames_{name}": str(self.counts[name]) for name in COUNTS}
        for name, times in (("input", recent["input"][:, 0]), ("output", recent["total"][:, 0])):
            values[f"{name}_rate_hz"] = f"{(len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0:.1f}"
        if len(recent["filled"]):
            values["filled_share"] = f"{recent['filled'][:, 1].mean():.3f}"
        for stage in STAGES:
            if len(recent[stage]):
                figures = np.percentile(1000 * recent[stage][:, 1], (50, 95, 100))
                values |= {
                    f"latency_{stage}_{name}_ms": f"{x:.2f}" for name, x in zip(("p50", "p95", "max"), figures, strict=True)
                }
        states = [(level, reason) for level, (when, reason) in self.faults.copy().items() if when > now - WINDOW]
        states.append((DiagnosticStatus.WARN, warning) if warning else (DiagnosticStatus.OK, normal))
        level, message = max(states, key=lambda state: state[0])
        return DiagnosticStatus(
            level=level, message=message, values=[KeyValue(key=key, value=value) for key, value in values.items()]
        )
