"""`python -m arrax`: lists the arrays in a file, and converts between formats."""

import argparse
import os
import sys
import typing

from arrax import _core, _files


def show(path: str) -> int:
    """Prints a row for each array, from the headers alone. One that we refuse hides no other."""
    reader = _core.FileReader(path)
    rows, faults = [], []
    for position, name in enumerate(reader.names()):
        try:
            shape, dtype, stype = reader.describe(position)
        except ValueError as error:
            faults.append(error)
            continue
        # A name comes from the file, and must not be able to send codes to a terminal.
        shown = name if name and name.isprintable() else repr(name)
        rows.append((shown, str(shape), f"{dtype}" if stype == "default" else f"{dtype}  {stype}"))
    name_width, shape_width = (
        min(80, max((len(row[column]) for row in rows), default=0)) for column in (0, 1)
    )
    for name, shape_text, types in rows:
        print(f"{name:{name_width}}  {shape_text:{shape_width}}  {types}")
    for fault in faults:
        print(f"arrax: {fault}", file=sys.stderr)
    return 1 if faults else 0


def convert(source: str, target: str, format: _files.Format | None) -> int:
    if format is None and target.lower().endswith(".npy"):
        format = "npy"
    _files.save(target, _files.load(source), format=format)
    return 0


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m arrax", description="Works on .npy, .npz, safetensors and MXNet files."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    showing = commands.add_parser("show", help="list the names, shapes and dtypes in a file")
    showing.add_argument("file", metavar="FILE")
    converting = commands.add_parser("convert", help="save the arrays of a file in another format")
    converting.add_argument("source", metavar="IN", help="a file in any of the formats")
    converting.add_argument(
        "target", metavar="OUT", help=".npy, .npz or .safetensors; any other name is MXNet's format"
    )
    converting.add_argument(
        "--format", choices=typing.get_args(_files.Format), help="overrides the extension of OUT"
    )
    return parser


def main() -> int:
    arguments = parser().parse_args()
    try:
        if arguments.command == "convert":
            return convert(arguments.source, arguments.target, arguments.format)
        status = show(arguments.file)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (OSError, ValueError, TypeError, MemoryError) as error:
        print(f"arrax: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
