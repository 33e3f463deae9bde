"""The group of commands, and the one place where an error becomes a message and an exit code."""

import os
import sys
from typing import Any, NoReturn

import click

from lifecycle.cli import inspect, judge, keywords, measure, native, propose, record, setup
from lifecycle.cli.options import FOLDER
from lifecycle.cli.output import say
from lifecycle.errors import LifecycleError
from lifecycle.text import printable, quote

_COMMANDS = (
    native.audit,
    measure.plan,
    measure.apply,
    propose.propose,
    measure.report,
    measure.explain,
    measure.bundles,
    measure.weights,
    setup.init,
    setup.on,
    setup.off,
    setup.uninstall,
    native.split,
    native.run,
    setup.doctor,
    setup.lint,
    inspect.session,
    inspect.match,
    record.hook,
    judge.judge,
    keywords.keywords,
    record.grade,
    record.sync,
    record.collect,
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this
        except OSError as error:
            where = f": {quote(error.filename)}" if error.filename else ""
            _fail(f"{error.strerror or error}{where}.")
        except LifecycleError as error:
            _fail(str(error))


def _fail(message: str) -> NoReturn:
    for name in ("GITHUB_TOKEN", "GH_TOKEN"):
        token = os.environ.get(name, "").strip()
        if token:
            message = message.replace(token, "***")
    say(f"{click.style('Error:', fg='red', bold=True)} {printable(message)}", err=True)
    sys.exit(1)


@click.group(
    cls=_Commands,
    commands=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--repo", type=FOLDER, metavar="DIR", help="The repository. Default: the current one."
)
@click.version_option(package_name="lesson-lifecycle", prog_name="lifecycle")
@click.pass_context
def cli(context: click.Context, repo: str | None) -> None:
    """Measure an agent's lessons by randomized dropout, and maintain them by pull request."""
    context.obj = repo
