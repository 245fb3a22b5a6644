import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from parallel_tracker.tools.generated.flight import GeneratedFlight


@pytest.fixture(scope="session")
def data(
    flight: GeneratedFlight, recordings: dict[str, Path], tmp_path_factory: pytest.TempPathFactory
) -> Path:
    """A training folder with one clip and one set of stills, each a disc on a photo."""
    root = tmp_path_factory.mktemp("data")
    clip, stills = root / "sequences" / "flight", root / "stills" / "discs"
    clip.mkdir(parents=True)
    shutil.copy(recordings["video"], clip)
    np.savetxt(clip / "groundtruth.txt", [flight.box(index) for index in range(24)], delimiter=",")

    (stills / "images").mkdir(parents=True)
    document = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "disc"}]}
    outline = cv2.ellipse2Poly((300, 100), (20, 30), 0, 0, 360, 20)
    for index, colour in enumerate([(255, 0, 0), (0, 255, 255), (255, 0, 255)]):
        photo = cv2.fillPoly(flight.frame(100 * index).image, [outline], colour)
        cv2.imwrite(str(stills / "images" / f"{index}.png"), photo)
        document["images"].append(
            {"id": index, "file_name": f"{index}.png", "width": 640, "height": 360}
        )
        label = {"bbox": [280, 70, 41, 61], "segmentation": [outline.ravel().tolist()]}
        document["annotations"].append({"image_id": index, "category_id": 1, **label})
    (stills / "annotations.json").write_text(json.dumps(document))
    return root
