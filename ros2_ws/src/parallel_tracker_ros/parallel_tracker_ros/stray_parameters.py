"""Finds parameters that were meant for a node, and that ROS would ignore without a word."""

import logging
import sys
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from rclpy.node import Node

from parallel_tracker.errors import SettingError

# An unknown name that is this like one of the node's own is taken for a misspelling of it.
LIKENESS = 0.8
SECTION = "ros__parameters"

log = logging.getLogger(__name__)


def refuse_stray_parameters(node: Node, names: Collection[str]) -> None:
    """Call this once the node has declared its parameters, which are `names`.

    A file's wildcard section, such as `/**`, may hold the parameters of other nodes. So a name
    there that is like none of this node's is only logged.
    """
    # rclpy has no public way to list what a node was given but has not declared.
    given = set(node._parameter_overrides)
    shared: set[str] = set()
    for option, file in pairwise(sys.argv):
        if option == "--params-file":
            sections = dict(_sections(yaml.load(Path(file).read_text(), yaml.BaseLoader)))
            _check_addressed(node, file, sections, names, given)
            shared = shared.union(*(held for key, held in sections.items() if "*" in key))
    for name in sorted(each for each in given if not node.has_parameter(each)):
        if alike := get_close_matches(name.lower(), names, 1, LIKENESS):
            raise SettingError(f"there is no parameter {name}; did you mean {alike[0]}?")
        if name not in shared:
            raise SettingError(f"there is no parameter {name}; there are {', '.join(names)}")
        log.warning("parameter %s is not one of this node's, and is ignored", name)


def _check_addressed(
    node: Node, file: str, sections: Mapping[str, set[str]], names: Collection[str], given: set[str]
) -> None:
    """Refuse a file whose settings for this kind of node are all under other nodes' names."""
    ours = {
        key: held
        for key, held in sections.items()
        if 2 * sum(bool(get_close_matches(name, names, 1, LIKENESS)) for name in held) > len(held)
    }
    if ours and not any(held <= given for held in ours.values()):
        raise SettingError(
            f"the parameters in {file} are for {' and '.join(ours)}, but this node is "
            f"{node.get_fully_qualified_name()}: put them under that name, or under /**"
        )


def _sections(tree: Any, path: str = "") -> Iterator[tuple[str, set[str]]]:
    """Each node name in a parameter file, with the names of its parameters."""
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key == SECTION:
            yield path, set(_leaves(branch)) - {"use_sim_time"}
        else:
            yield from _sections(branch, f"{path}/{key.lstrip('/')}")


def _leaves(tree: Any, prefix: str = "") -> Iterator[str]:
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if isinstance(branch, dict):
            yield from _leaves(branch, f"{prefix}{key}.")
        else:
            yield prefix + key
