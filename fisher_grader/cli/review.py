"""`review`: mark by hand in a browser."""

import signal
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import click


@click.command("review")
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The default is any free port.")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@click.option("--marker", metavar="NAME", default="", help="Whose marks these are. [default: your login]")
@click.option(
    "--unconfined",
    is_flag=True,
    help="Run the notebooks that you open with your own rights. Use it in a container.",
)
def review_command(folder: Path, port: int, no_browser: bool, marker: str, unconfined: bool) -> None:
    """Mark what needs a person, and override any mark.

    DIR is the folder that `grade --out` wrote.
    """
    from tempfile import NamedTemporaryFile

    from fisher_grader.execution.sandbox import Confine
    from fisher_grader.review.server import serving

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server = serving(folder, port, marker=marker, confine=Confine.OFF if unconfined else Confine.REQUIRED)
    with suppress(KeyboardInterrupt), server as address, ExitStack() as stack:
        click.echo(f"Review at {address}\nEach mark is saved as you give it. Press Ctrl+C to stop.")
        if sys.stdout.isatty() and not no_browser:
            # Other users can read a browser's command line, so the token goes by way of a private file.
            door = stack.enter_context(NamedTemporaryFile("w", prefix="review-", suffix=".html", dir=folder))
            print(f'<meta http-equiv="refresh" content="0; url={address}">', file=door, flush=True)
            click.launch(door.name)
        while True:
            time.sleep(3600)
