# IMAGE_TOPIC=/camera/image_raw docker compose -f docker/compose.yaml up cpu    (or rtx, jetson)
name: parallel-tracker

x-build: &build { context: .., dockerfile: docker/Dockerfile }

# Humble and Jazzy must not share a network, so the image is built for the host's distribution.
# Its tag names that too, so that an image built for the other one is never started.
x-host: &host
  HOST_DISTRO: ${ROS_DISTRO:?source ROS 2 first, or set ROS_DISTRO to humble or jazzy}

x-tracker: &tracker
  pull_policy: never
  # Fast DDS finds the camera over the network, then takes its images through /dev/shm. With
  # only the network shared, or as another user, topics are listed but stay silent.
  network_mode: host
  ipc: host
  user: "${HOST_UID:-1000}:${HOST_GID:-1000}"
  init: true
  environment:
    - ROS_DOMAIN_ID
    - ROS_AUTOMATIC_DISCOVERY_RANGE
    - ROS_LOCALHOST_ONLY
  volumes:
    - engines:/cache
  # Give no initial_bbox here: every restart would apply it again, to whatever is then in view.
  restart: unless-stopped
  command:
    - ros2
    - launch
    - parallel_tracker_ros
    - tracker.launch.py
    - image_topic:=${IMAGE_TOPIC:-/camera/image_raw}

services:
  cpu:
    <<: *tracker
    profiles: [cpu]
    image: parallel-tracker-cpu:${ROS_DISTRO:-}
    build: { <<: *build, args: { <<: *host, PLATFORM: cpu } }
  rtx:
    <<: *tracker
    profiles: [rtx]
    image: parallel-tracker-rtx:${ROS_DISTRO:-}
    build: { <<: *build, args: { <<: *host, PLATFORM: rtx } }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu, compute, utility] }]
  jetson:
    <<: *tracker
    profiles: [jetson]
    image: parallel-tracker-jetson:${ROS_DISTRO:-}
    build: { <<: *build, args: { <<: *host, PLATFORM: jetson } }
    runtime: nvidia
    # The GPU's device files belong to video and to the host's render group, by its number.
    group_add: [video, "${RENDER_GID:-104}"]

volumes:
  engines:
