"""What `parallel-tracker-label` does once its arguments are parsed."""

import argparse
import logging
import math
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import image_size
from parallel_tracker.errors import SettingError, TrackerError
from parallel_tracker.io.sources import readable_frames, source_files
from parallel_tracker.io.sources.addresses import is_address, without_secrets
from parallel_tracker.io.writers import check_outputs
from parallel_tracker.tools.cli.source_options import open_source
from parallel_tracker_labelling.checks import find_fault
from parallel_tracker_labelling.finding import object_at, objects_in
from parallel_tracker_labelling.folder import VIDEO_FILE, ClipFolder
from parallel_tracker_labelling.following import follow
from parallel_tracker_labelling.review import write_review
from parallel_tracker_labelling.teacher import Teacher
from parallel_tracker_labelling.tracks import Prompt, Stretch, fault_of, parse_prompts

SAVE_EVERY_FRAMES = 50
# Without a prompt, objects are ranked by how they move between frame 0 and this one.
MOVEMENT_FRAME = 1

log = logging.getLogger(__name__)


def label(arguments: argparse.Namespace) -> None:
    prompts = parse_prompts(arguments.box, arguments.click)
    folder = _open_folder(arguments, prompts)
    teacher = _start(arguments, folder, prompts)
    count = len(folder.stamps_ns)
    if prompts:
        _plan_corrections(folder, prompts)
    elif not folder.most_objects:
        pair = folder.read(0), folder.read(min(MOVEMENT_FRAME, count - 1))
        boxes = objects_in(teacher, *pair, arguments.objects)
        folder.tracks = [[Stretch(Prompt(0, box))] for box in boxes]
        folder.most_objects = arguments.objects
        folder.save()

    done = sum(len(stretch.boxes) for track in folder.tracks for stretch in track)
    total = count * len(folder.tracks)
    with tqdm(desc="labelling", total=total, initial=done, unit=" boxes", disable=None) as bar:
        for track in folder.tracks:
            ends = [*(stretch.prompt.frame for stretch in track[1:]), count]
            for stretch, end in zip(track, ends, strict=True):
                _complete(teacher, folder, stretch, end, bar)
    folder.publish()
    write_review(folder)
    _report(folder)


def _open_folder(arguments: argparse.Namespace, prompts: list[Prompt]) -> ClipFolder:
    """The run to resume if the output holds one, and else a new one."""
    origin = _origin(arguments)
    earlier = None if arguments.overwrite else ClipFolder.load(arguments.output)
    if earlier is None:
        folder = ClipFolder(arguments.output, origin)
        inputs = source_files(arguments.source)
        check_outputs(folder.files(), inputs, overwrite=arguments.overwrite, folders=[folder.path])
        return folder
    if earlier.most_objects:
        adds_to_it = not prompts and earlier.most_objects == arguments.objects
    else:
        adds_to_it = all(each.prompt in prompts for track in earlier.tracks for each in track)
    if earlier.origin != origin or not adds_to_it:
        raise SettingError(
            f"{earlier.path} holds labels from other footage, options or prompts: repeat them to "
            "go on, or give --overwrite to start again"
        )
    if edited := earlier.edited_labels():
        raise SettingError(f"{edited[0]} has been edited; give --overwrite to label it anew")
    return earlier


def _origin(arguments: argparse.Namespace) -> dict[str, Any]:
    source = arguments.source
    is_recording = not is_address(source) and (Path(source).is_file() or Path(source).is_dir())
    is_live = is_address(source) or Path(source).is_char_device() or source.isdecimal()
    if is_live and not is_recording and math.isinf(arguments.end):
        raise SettingError(f"{without_secrets(source)} may never end: give --end")
    return {
        "source": Path(source).resolve().name if is_recording else without_secrets(source),
        "bytes": sum(file.stat().st_size for file in source_files(source) if file.is_file()),
        "span": f"{arguments.start} to {arguments.end} s",
        **{name: getattr(arguments, name) for name in ("topic", "every", "teacher")},
    }


def _start(arguments: argparse.Namespace, folder: ClipFolder, prompts: list[Prompt]) -> Teacher:
    """Load the teacher and store the frames. Nothing is replaced until both are known to work."""
    records = None
    if folder.stamps_ns:
        image = folder.read(0)
    else:
        records = open_source(arguments)
        first = next(records)
        image, records = first.frame().image[:, :], chain([first], records)
    for prompt in prompts:
        prompt.check_inside(*image_size(image))
    teacher = Teacher(arguments.teacher)
    log.info("labelling with %s on %s", arguments.teacher, teacher.device)
    if records:
        kept = readable_frames(islice(records, 0, None, arguments.every), report=log.warning)
        folder.store(frame for _, frame in tqdm(kept, "reading", unit=" frames", disable=None))
    return teacher


def _plan_corrections(folder: ClipFolder, prompts: list[Prompt]) -> None:
    """One stretch per prompt. Earlier labels are kept up to the frame of a new prompt."""
    count = len(folder.stamps_ns)
    if prompts[-1].frame >= count:
        raise SettingError(f"there is no frame {prompts[-1].frame}: the last is {count - 1}")
    earlier = {stretch.prompt: stretch for track in folder.tracks for stretch in track}
    track = [earlier.get(prompt, Stretch(prompt)) for prompt in prompts]
    for stretch, following in zip(track, prompts[1:], strict=False):
        if len(stretch.boxes) > (length := following.frame - stretch.prompt.frame):
            stretch.boxes, stretch.fault = stretch.boxes[:length], None
    folder.tracks = [track]


def _complete(teacher: Teacher, folder: ClipFolder, stretch: Stretch, end: int, bar: Any) -> None:
    """Label the stretch up to the frame before `end`, and check it."""
    first = stretch.prompt.frame
    if (missing := end - first - len(stretch.boxes)) > 0:
        frame, start = _starting_point(teacher, folder, stretch)
        found = follow(teacher, map(folder.read, range(frame, end)), start) if start else iter(())
        for box in islice(found, first + len(stretch.boxes) - frame, None):
            stretch.boxes.append(box)
            bar.update()
            missing -= 1
            if len(stretch.boxes) % SAVE_EVERY_FRAMES == 0:
                folder.save()
        stretch.boxes += [None] * missing
        bar.update(missing)
    if stretch.fault is None:
        stretch.fault = find_fault(teacher, folder.read, stretch)
        folder.save()


def _starting_point(
    teacher: Teacher, folder: ClipFolder, stretch: Stretch
) -> tuple[int, Box | None]:
    """The last frame in which a stopped run saw the object, or else the prompt's; and its box."""
    if seen := stretch.seen:
        return max(seen.items())
    frame, place = stretch.prompt
    image = folder.read(frame)
    if stretch.prompt.is_click:
        return frame, object_at(teacher, image, *place)
    return frame, Box(*place).clipped(*image_size(image))


def _report(folder: ClipFolder) -> None:
    video, last = folder.path / VIDEO_FILE, len(folder.stamps_ns) - 1
    kept = 0
    for number, track in enumerate(folder.tracks, 1):
        if fault := fault_of(track):
            log.info("dropped track %d: %s", number, fault)
            continue
        kept += 1
        if (last_seen := max(track[-1].seen)) < last:
            log.info("track %d is marked absent after frame %d", number, last_seen)
    if not kept:
        raise TrackerError(
            f"no track passed its checks: watch {video}, and give --box FRAME:X,Y,W,H where it "
            "goes wrong"
        )
    log.info("kept %d of %d tracks; check them in %s", kept, len(folder.tracks), video)
