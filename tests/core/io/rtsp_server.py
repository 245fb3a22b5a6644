"""A camera's RTSP server on loopback, made with GStreamer's own server library.

The system's Python runs this file, because only that one has GStreamer's bindings. It takes an
H.264 MP4 file and a password (or an empty one), and prints the port that it listens on.
"""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtsp", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

video, password = sys.argv[1:]
Gst.init(None)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
media = GstRtspServer.RTSPMediaFactory()
# The parser repeats the parameter sets. The payloader would put them between a frame's slices.
media.set_launch(
    f'filesrc location="{video}" ! qtdemux ! h264parse config-interval=-1 ! rtph264pay name=pay0'
)
if password:
    guard, token = GstRtspServer.RTSPAuth(), GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", "pilot")
    guard.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
    guard.add_digest("pilot", password, token)
    server.set_auth(guard)
    rights = "pilot, media.factory.access=true, media.factory.construct=true"
    media.add_role_from_structure(Gst.Structure.new_from_string(rights))
server.get_mount_points().add_factory("/stream", media)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
