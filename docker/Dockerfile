# One of cpu, rtx and jetson. compose.yaml builds each.
ARG PLATFORM=cpu
# The host's ROS 2 distribution. It has no default, because a Jazzy node can crash the Humble nodes
# that it discovers.
ARG HOST_DISTRO

FROM ros:${HOST_DISTRO}-ros-base AS cpu

# TensorRT-RTX comes from pip and needs only the host's driver, so there is no CUDA image.
FROM cpu AS rtx
ENV EXTRAS=tensorrt NVIDIA_DRIVER_CAPABILITIES=compute,utility

# JetPack 6.1 and 6.2, with TensorRT 10.3. ROS 2 Humble is the one for its Ubuntu 22.04.
FROM nvcr.io/nvidia/l4t-jetpack:r36.4.0 AS jetson
ENV EXTRAS=tensorrt ROS_DISTRO=humble LANG=C.UTF-8
ADD --checksum=sha256:767884cf4ed03116b9d64438930a832ed854147ae435279a7924dfdf60f94433 \
    https://github.com/ros-infrastructure/ros-apt-source/releases/download/1.2.0/ros2-apt-source_1.2.0.jammy_all.deb \
    /tmp/ros-source.deb
RUN dpkg --install /tmp/ros-source.deb

# hadolint ignore=DL3006
FROM ${PLATFORM}
SHELL ["/bin/bash", "-c"]
ARG HOST_DISTRO
RUN [ "$ROS_DISTRO" = "$HOST_DISTRO" ] \
    || { echo "this image has ROS 2 $ROS_DISTRO, but the host has $HOST_DISTRO" >&2; exit 1; }
# ROS's repository keeps only the newest version of a package, so none can be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        build-essential python3-dev python3-venv \
        "ros-${ROS_DISTRO}-ros-base" "ros-${ROS_DISTRO}-vision-msgs" \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/parallel-tracker
COPY . .
# hadolint ignore=SC1090
RUN source "/opt/ros/${ROS_DISTRO}/setup.bash" \
    && PIP_NO_CACHE_DIR=1 make setup \
    && install --directory --mode=1777 /cache

# The image works under any user id, because shared memory needs the id of the camera's node.
USER 1000:1000
ENV HOME=/tmp XDG_CACHE_HOME=/cache
STOPSIGNAL SIGINT
ENTRYPOINT ["/opt/parallel-tracker/docker/entrypoint"]
CMD ["ros2", "launch", "parallel_tracker_ros", "tracker.launch.py"]
