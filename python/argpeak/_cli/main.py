"""The entry point of the `argpeak` command, which parses the arguments and reports errors.

`argpeak info` describes this build and the devices. Every other subcommand runs the function of the
same name on a .npy file, and prints the results or writes them to the files given with -o.
"""

import argparse
import math
import os
import signal
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

import argpeak
from argpeak import _native
from argpeak._calls.mesa import prepared_name
from argpeak._calls.operation import QUANTILE, REDUCE
from argpeak._cli import npy
from argpeak._cli.jobs import (
    TILE_BYTES,
    FileJob,
    quantile_job,
    reduction_job,
    resize_job,
    search_job,
    topk_job,
)
from argpeak._types import Array, QuantileMethod

_ORDERS = ("max", "min", "absmax", "absmin")
_REDUCTIONS = {
    **{order: {"order": order, "returns": "values"} for order in _ORDERS},
    **{f"arg{order}": {"order": order, "returns": "indices"} for order in _ORDERS},
    "minmax": {"order": "min", "returns": "both_values"},
    "argminmax": {"order": "min", "returns": "both_indices"},
}
_PAIRS = {
    "values_and_indices": ["values", "indices"],
    "both_values": ["min", "max"],
    "both_indices": ["min", "max"],
}
_BAR_WIDTH = 40


def integers(text: str) -> list[int]:
    return [int(one) for one in text.split(",")]


def numbers(text: str) -> list[float]:
    return [float(one) for one in text.split(",")]


def quantiles(text: str) -> float | list[float]:
    """Parses -q. "0.5" gives a number and "0.1,0.9" a list.

    As in argpeak.quantile, only a list adds an axis to the results.
    """
    return numbers(text) if "," in text else float(text)


def number(text: str) -> int | float:
    """Parses a number. An integer is kept as an int, because a float would round a large one."""
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def _add_set_flags(command: argparse.ArgumentParser, takes_rolling: bool) -> None:
    add = command.add_argument
    add("--axis", type=integers, action="extend", help="such as 1, 2,3 or =-2,-1; default: all")
    add("--keepdims", action="store_true", help="keep the reduced axes, with length 1")
    sets = command.add_mutually_exclusive_group().add_argument
    sets("--blocks", type=int, metavar="N", help="a result for each N along the axis")
    if takes_rolling:
        sets("--rolling", type=int, metavar="N", help="for each position and the N - 1 before")
    sets("--labels", type=Path, metavar="FILE", help="for each label in this .npy file")


def _add_reduction_flags(command: argparse.ArgumentParser, returns: str) -> None:
    _add_set_flags(command, takes_rolling=True)
    if returns == "values":
        add = command.add_argument
        add("--return-indices", action="store_true", help="give values, then indices")
    _add_rule_flags(command)


def _add_median_flags(command: argparse.ArgumentParser) -> None:
    _add_set_flags(command, takes_rolling=False)
    _add_rule_flags(command, gives_indices=False)
    command.set_defaults(q=0.5, method="linear")


def _add_quantile_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-q", "--q", type=quantiles, required=True, help="from 0 to 1, such as 0.9 or 0.01,0.99")
    add("--method", choices=get_args(QuantileMethod), default="linear", help="default: linear")
    add("--return-indices", action="store_true", help="give values, then indices")
    _add_set_flags(command, takes_rolling=False)
    _add_rule_flags(command)


def _add_topk_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-k", "--k", type=int, required=True, help="how many")
    add("--axis", type=int, default=-1, help="default: the last")
    add("--order", choices=_ORDERS, default="max", help="default: max")
    _add_rule_flags(command)


def _add_resize_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--size", type=integers, required=True, help="of each spatial axis, such as 300,512,512")
    add("--box", type=numbers, help="the part of the input to show, such as TOP,LEFT,BOTTOM,RIGHT")
    layouts = ["channels_first", "channels_last"]
    add("--layout", choices=layouts, default=layouts[0], help=f"default: {layouts[0]}")
    add("--align-corners", action="store_true", help="as in PyTorch's interpolate")
    add("--return-probabilities", action="store_true", help="give probabilities, then indices")
    _add_rule_flags(command, takes_where=False)


def _add_rule_flags(
    command: argparse.ArgumentParser, takes_where: bool = True, gives_indices: bool = True
) -> None:
    add = command.add_argument
    if takes_where:
        add("--where", type=Path, metavar="FILE", help="a .npy file of bools: who competes")
    add("--nan", choices=["propagate", "omit"], default="propagate", help="default: propagate")
    if gives_indices:
        add("--ties", choices=["first", "last"], default="first", help="default: first")
        add("--index-dtype", metavar="TYPE", help="such as uint8; default: int64")


def _add_search_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--axis", type=integers, action="extend", help="1 to 3 axes to search; default: all")
    add("--threshold", type=number, help="drop those that are worse")
    add("--distance", type=float, help="drop those nearer than this to a better one")
    add("--prominence", type=float, help="drop those with less; for one axis")
    add("--border", type=int, default=0, metavar="N", help="drop those in the outer N")
    add("-k", "--k", type=int, help="keep the best K of each line, plane or volume")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("argpeak", description=argpeak.__doc__)
    parser.add_argument("--version", action="version", version=argpeak.__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    commands.add_parser("info", help="the version, instruction set, threads and back ends")
    others = {
        "median": _add_median_flags,
        "quantile": _add_quantile_flags,
        "argmax_resized": _add_resize_flags,
        "topk": _add_topk_flags,
        "local_maxima": _add_search_flags,
        "local_minima": _add_search_flags,
    }
    for name in (*_REDUCTIONS, *others):
        summary = getattr(argpeak, name).__doc__.splitlines()[0].split(";")[0].rstrip(".")
        in_list = summary[0].lower() + summary[1:]
        command = commands.add_parser(name, help=in_list, description=summary)
        add = command.add_argument
        add("file", type=Path, help="a .npy file; it may be larger than memory")
        if name in _REDUCTIONS:
            _add_reduction_flags(command, _REDUCTIONS[name]["returns"])
        else:
            others[name](command)
        add("--device", default="cpu", help="one that `argpeak info` lists; default: cpu")
        add(
            "-o",
            "--output",
            type=Path,
            action="append",
            metavar="FILE",
            help="a .npy file to write, once for each result; default: print",
        )
    return parser


def _info() -> None:
    print(f"version: {argpeak.__version__}")
    available = ", ".join(argpeak.instruction_sets())
    print(f"instruction set: {argpeak.get_instruction_set()} (of {available})")
    print(f"threads: {argpeak.get_num_threads()}")
    print(f"thread pool: {_native.thread_pool}")
    usable = argpeak.devices()
    for backend in ("cpu", "opencl", "cuda", "gl"):
        for name in [name for name in usable if name.startswith(backend)] or [backend]:
            try:
                print(f"{name}: {_native.Queue.of(name).description}")
            except RuntimeError as error:
                print(f"{name}: not usable: {str(error).partition('usable: ')[2]}")


def _check_outputs(options: argparse.Namespace, names: list[str]) -> None:
    if len(options.output) != len(names):
        raise ValueError(
            f"{options.command} gives {' and '.join(names)} here, so it takes -o "
            f"{'twice' if len(names) == 2 else 'once'}"
        )
    inputs = {
        path.resolve() for path in map(vars(options).get, ("file", "where", "labels")) if path
    }
    outputs = {path.resolve() for path in options.output}
    if len(outputs - inputs) < len(options.output):
        raise ValueError("the input and each output must be different files")


def _warn_of_names(paths: list[Path]) -> None:
    for path in paths:
        if path.suffix.lower() != ".npy":
            print(f"argpeak: warning: {path} is a .npy file, whatever its name", file=sys.stderr)


def _show_progress(share: float) -> None:
    filled = "#" * int(share * _BAR_WIDTH)
    print(f"\r[{filled:{_BAR_WIDTH}}] {share:4.0%}", end="", file=sys.stderr, flush=True)


def _job_of(options: argparse.Namespace) -> tuple[Callable[[Array], FileJob], list[str]]:
    """Returns a function that plans the subcommand for an input array, and the results' names."""
    own = ("command", "file", "output")
    flags = {name: value for name, value in vars(options).items() if name not in own}
    if options.command == "topk":
        return partial(topk_job, flags), _PAIRS["values_and_indices"]
    if options.command in ("median", "quantile"):
        return partial(quantile_job, flags), _PAIRS.get(QUANTILE.returns_of(flags), ["one result"])
    if options.command == "argmax_resized":
        names = ["probabilities", "indices"] if options.return_probabilities else ["one result"]
        return partial(resize_job, flags), names
    if options.command not in _REDUCTIONS:
        search = getattr(argpeak, options.command)
        return partial(search_job, search, flags), ["values", "coordinates"]
    request = flags | _REDUCTIONS[options.command]
    return partial(reduction_job, request), _PAIRS.get(REDUCE.returns_of(request), ["one result"])


def _run(options: argparse.Namespace) -> None:
    plan, names = _job_of(options)
    if options.output:
        _check_outputs(options, names)
    _native.Queue.of(prepared_name(options.device))
    x = npy.load(options.file)
    job = plan(x)
    sizes = [math.prod(shape) * dtype.itemsize for shape, dtype in job.results]
    has_bar = sys.stderr.isatty() and max(x.nbytes, *sizes) > TILE_BYTES
    with (
        npy.replacing(options.output, job.results)
        if options.output
        else nullcontext([np.empty(shape, dtype) for shape, dtype in job.results])
    ) as results:
        try:
            job.fill(results, _show_progress if has_bar else lambda _: None)
        finally:
            if has_bar:
                print("\r\033[K", end="", file=sys.stderr)
    if options.output:
        _warn_of_names(options.output)
    else:
        for name, result in zip(names, results, strict=True):
            text = np.array2string(result, floatmode="unique")
            print(f"{name}: {text}" if len(names) == 2 else text)


def _reopen_closed_streams() -> None:
    """Opens the null device in the place of stdin, stdout or stderr, if any of them is closed.

    Otherwise an output file could be given the free descriptor, 1 or 2, and anything that a GPU
    driver prints would be written into that file.
    """
    while (number := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(number)
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115 (it lasts as the process does)


def main() -> None:
    _reopen_closed_streams()
    options = _parser().parse_args()
    if sys.stdout is None and not getattr(options, "output", None):
        sys.exit("argpeak: standard output is closed, so the results need -o")
    # Turn these signals into SystemExit. The `with` blocks then clean up, which deletes the
    # unfinished output files.
    known = signal.Signals.__members__
    for number in (known[name] for name in ("SIGINT", "SIGTERM", "SIGHUP") if name in known):
        # A signal that is already ignored, as SIGHUP is under nohup, stays ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    if "SIGPIPE" in known:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        _info() if options.command == "info" else _run(options)
        print(end="", flush=True)
    except OSError as error:
        # Python flushes stdout at exit. If writing to it has failed, that would report a second
        # error.
        sys.stdout = None
        sys.exit(f"argpeak: {error.filename or 'standard output'}: {error.strerror or error}")
    except MemoryError as error:
        sys.exit(f"argpeak: {options.file}: out of memory: {error}")
    except (TypeError, ValueError, RuntimeError) as error:
        sys.exit(f"argpeak: {' '.join(str(error).split())}")
