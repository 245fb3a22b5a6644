"""The middleware, and the settings under which it delivers large images whole and soon."""

import os
from pathlib import Path

from ament_index_python import get_package_share_directory, get_resources

PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
USERS_CHOICES = (PROFILE_VARIABLE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")
# Fast DDS reads these from the working folder.
LOCAL_PROFILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
# These find other processes without a router, which Zenoh needs. The first is ROS's default.
ROUTERLESS_MIDDLEWARE = ("rmw_fastrtps_cpp", "rmw_cyclonedds_cpp")


def choose_own_middleware() -> None:
    """For a program that talks only to its own children. Call it before rclpy is imported.

    The user's middleware or its settings may wait for a router or a discovery server.
    """
    installed = get_resources("rmw_typesupport")
    if chosen := next((name for name in ROUTERLESS_MIDDLEWARE if name in installed), None):
        os.environ["RMW_IMPLEMENTATION"] = chosen
    for name in (*USERS_CHOICES, "CYCLONEDDS_URI"):
        os.environ.pop(name, None)


def shipped_profile() -> Path:
    return Path(get_package_share_directory("parallel_tracker_ros"), "launch", "fastdds.xml")


def use_shipped_profile() -> None:
    """Give Fast DDS our profile, unless the user has one. Call it before ROS starts.

    Only a process that publishes images needs it.
    """
    has_own = any(map(os.environ.get, USERS_CHOICES)) or any(map(os.path.exists, LOCAL_PROFILES))
    # On Humble the profile would override ROS_LOCALHOST_ONLY and use every network interface.
    if not has_own and os.environ.get("ROS_LOCALHOST_ONLY") != "1":
        os.environ[PROFILE_VARIABLE] = str(shipped_profile())
