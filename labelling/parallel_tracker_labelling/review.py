"""The video that shows a clip's labels, for a person to check them by."""

from contextlib import closing

import cv2
from tqdm import tqdm

from parallel_tracker.camera.frames import Frame
from parallel_tracker.io.writers.drawing import IDLE_COLOUR, STATE_COLOURS, draw_text
from parallel_tracker.io.writers.video import AnnotatedVideo
from parallel_tracker.result import State
from parallel_tracker_labelling.folder import VIDEO_FILE, ClipFolder
from parallel_tracker_labelling.tracks import boxes_of, fault_of

KEPT_COLOUR, DROPPED_COLOUR = STATE_COLOURS[State.TRACKING], STATE_COLOURS[State.LOST]


def write_review(folder: ClipFolder) -> None:
    """Kept tracks are green and dropped ones red. Each frame shows the number to correct it by."""
    colours = [DROPPED_COLOUR if fault_of(track) else KEPT_COLOUR for track in folder.tracks]
    tracks = list(map(boxes_of, folder.tracks))
    with closing(AnnotatedVideo(folder.path / VIDEO_FILE)) as video:
        for index, stamp_ns in enumerate(tqdm(folder.stamps_ns, VIDEO_FILE, disable=None)):
            canvas = folder.read(index).copy()
            zoom = max(len(canvas) / 720, 0.5)
            line_px = round(2 * zoom)
            for number, (boxes, colour) in enumerate(zip(tracks, colours, strict=True), 1):
                if box := boxes[index]:
                    left, top, right, bottom = map(round, box.corners)
                    cv2.rectangle(canvas, (left, top), (right, bottom), colour, line_px)
                    draw_text(canvas, str(number), (left, top), colour, 0.5 * zoom, 3 * zoom)
            caption = f"frame {index}   model-labelled"
            draw_text(canvas, caption, (0, 0), IDLE_COLOUR, 0.8 * zoom, 10 * zoom)
            video.write_drawn(Frame(canvas, stamp_ns), canvas)
