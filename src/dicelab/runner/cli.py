"""The command line. Each command imports what it needs, so that --help answers at once."""

import argparse
import atexit
import gc
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from dicelab import __version__
from dicelab.runner import ctrl_c

FAILED, REFUSED = 1, 2
OPEN_FILES = 10_240  # the most that a Mac grants

EXAMPLES = """\
examples:
  dicelab run                            both games, at the articles' full size
  dicelab run orchard -p raven 5         one game, under other rules
  dicelab run 3_culling -p alpha 0.01    one notebook, with the parts that it needs
  dicelab run beyond                     the notebooks that go beyond the articles
  dicelab run mine.ipynb -p games 1e6    any notebook with a cell tagged "parameters"
  dicelab parameters 3_culling           list a notebook's parameters
"""
STUDY_HELP = "orchard, shut-the-box, beyond, or a notebook's name or path (default: both games)"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(REFUSED, f"dicelab: {message}. See {self.prog} --help.\n")


def parser() -> Parser:
    raw = argparse.RawDescriptionHelpFormatter
    top = Parser(
        prog="dicelab",
        description="Strategy in dice games: First Orchard and Shut the Box.",
        epilog=EXAMPLES,
        formatter_class=raw,
    )
    top.add_argument("--version", action="version", version=f"dicelab {__version__}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND")

    run = commands.add_parser(
        "run", help="run notebooks and print the scorecard", epilog=EXAMPLES, formatter_class=raw
    )
    run._negative_number_matcher = re.compile(r"-\.?\d")  # so that -1e-3 is a value too
    run.add_argument("study", nargs="?", metavar="STUDY", help=STUDY_HELP)
    run.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter, in each chosen notebook that has it",
    )
    run.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder under runs/")
    run.add_argument("--overwrite", action="store_true", help="replace an earlier run in --out")

    listing = commands.add_parser("parameters", help="list the notebooks' parameters")
    listing.add_argument("study", nargs="?", metavar="STUDY", help=STUDY_HELP)

    sweep = commands.add_parser("sweep", help="one run for each combination in a grid")
    sweep.add_argument("grid", type=Path, metavar="GRID.yml")
    sweep.add_argument("--out", type=Path, metavar="DIR", help="default: runs/ and the grid's name")
    sweep.add_argument("--resume", action="store_true", help="keep the finished runs in --out")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")

    advisor = commands.add_parser("advisor", help="write the advisor, one page that works offline")
    advisor.add_argument(
        "--out", type=Path, metavar="FILE", help="default: runs/advisor.html, which is then opened"
    )

    lab = commands.add_parser(
        "lab",
        help="copy the notebooks to a folder and open them in JupyterLab",
        epilog="Options after DIR, such as --no-browser or --port 8890, go to JupyterLab.",
    )
    lab.add_argument(
        "folder", nargs="?", type=Path, metavar="DIR", help="default: dicelab-notebooks"
    )
    return top


def main(argv: Sequence[str] | None = None) -> int:
    top = parser()
    words = list(sys.argv[1:] if argv is None else argv)
    args, others = top.parse_known_args(words)
    if others and args.command != "lab":
        top.error(f"unrecognized arguments: {' '.join(others)}")
    if args.command is None:
        top.print_help()
        return 0
    remedy = " Add --resume to go on." if args.command == "sweep" else ""
    farewell = f"dicelab: interrupted.{remedy}"
    if argv is None:  # so the process is ours alone
        ctrl_c.listen(farewell)
        # Windows writes to a file or a pipe in an encoding that lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        _allow_many_files()
        _waste_no_time()
    try:
        return _carry_out(args, words)
    except KeyboardInterrupt:
        print(farewell, file=sys.stderr)
        return ctrl_c.INTERRUPTED
    except (ValueError, OSError) as error:
        print("dicelab:", *str(error).split(), file=sys.stderr)
        return REFUSED


def _waste_no_time() -> None:
    gc.set_threshold(50_000)  # imports make many objects, and no garbage
    atexit.register(gc.freeze)
    # nbformat's validator would spend a second on a grammar that no notebook needs.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]


def _allow_many_files() -> None:
    """Each kernel takes dozens of sockets, and a Mac allows only 256 unless it is asked."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = min(OPEN_FILES, most if most >= 0 else OPEN_FILES)
        if 0 <= allowed < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def _carry_out(args: argparse.Namespace, words: list[str]) -> int:
    if args.command == "run":
        from dicelab.runner.batch import run_command

        return 0 if run_command(args.study, args.parameters, args.out, args.overwrite) else FAILED
    if args.command == "sweep":
        from dicelab.runner.sweep import sweep_command

        return 0 if sweep_command(args.grid, args.out, args.scheduler, args.resume) else FAILED
    if args.command == "lab":
        from dicelab.runner.lab import lab_command

        # The folder comes first, so that the 8890 of "--port 8890" is not taken for one.
        if words[1:] and not words[1].startswith("-"):
            return lab_command(args.folder, words[2:])
        return lab_command(None, words[1:])
    if args.command == "advisor":
        from dicelab.advisor.command import advisor_command

        advisor_command(args.out)
    else:
        from dicelab.runner.plan import find, with_needs

        for notebook in with_needs(find(args.study, Path()), {}):
            lines = notebook.cell.splitlines() if notebook.parameters else ["(none)"]
            print(notebook.name, *lines, sep="\n  ")
    return 0
