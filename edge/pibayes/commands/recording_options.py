"""The options that say how a motion recording is laid out, for `replay` and `demo`."""

import argparse

from pibayes.wire.base import UNITS_PER_G, UNITS_PER_SECOND
from pibayes.wire.motion_headings import Layout, split_headings


def add_layout_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--columns", metavar="TIME,X,Y,Z", default="", help="the recording's own headings for these"
    )
    parser.add_argument(
        "--time-unit", choices=UNITS_PER_SECOND, help="default: as its heading says, or s"
    )
    parser.add_argument(
        "--accel-unit", choices=UNITS_PER_G, help="default: as its headings say, or g"
    )
    parser.add_argument(
        "--counts-per-g", type=float, metavar="N", help="for raw counts, in place of --accel-unit"
    )


def read_layout(arguments: argparse.Namespace) -> Layout:
    return Layout(
        split_headings(arguments.columns),
        arguments.time_unit,
        arguments.accel_unit,
        arguments.counts_per_g,
    )
