"""`depth-inpaint`."""

import signal

import typer

from depth_inpaint_ros.cli import benchmark, demo, evaluate, export, mapping, run, train
from depth_inpaint_ros.errors import one_line_errors

app = typer.Typer(
    help="Fill the holes in depth images.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (demo.demo, run.run, train.train, evaluate.evaluate, benchmark.benchmark, export.export, mapping.mapping):
    app.command()(command)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished output is removed, as after Ctrl-C
    with one_line_errors():
        app()


if __name__ == "__main__":
    main()
