"""What the user says about the ground and the pose, for whichever program locates the target."""

from parallel_tracker.settings import Setting

# The errors are standard deviations, and their defaults are those of a small drone with GNSS.
GROUND_SETTINGS = {
    "pose_topic": Setting("", "a topic of poses or odometry, which ground_publisher reads"),
    "camera_mount": Setting("", "X,Y,Z,ROLL,PITCH,YAW of a fixed camera, in metres and degrees"),
    "ground_height": Setting(0.0, "metres: the ground's z in the pose's frame", (-1e4, 1e4)),
    "image_delay": Setting(0.0, "seconds by which an image's stamp is late", (-1.0, 1.0)),
    "min_depression": Setting(
        10.0, "degrees below the horizon that a line of sight must point", (1.0, 89.0)
    ),
    "position_error": Setting(1.0, "metres: of the pose's x and y", (0.0, 1000.0)),
    "height_error": Setting(1.0, "metres: of the camera's height above the target", (0.0, 1000.0)),
    "tilt_error": Setting(1.0, "degrees: of the camera's roll and pitch", (0.0, 45.0)),
    "heading_error": Setting(2.0, "degrees: of the camera's yaw", (0.0, 45.0)),
    "timing_error": Setting(0.03, "seconds: between the image's and the pose's clock", (0.0, 1.0)),
}
