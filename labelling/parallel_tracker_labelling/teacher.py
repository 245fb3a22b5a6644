"""SAM 2.1 (Ravi et al., 2024), run on small crops. This is the only module that uses PyTorch."""

from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from transformers import Sam2VideoConfig, Sam2VideoInferenceSession, Sam2VideoModel
from transformers.utils.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import ModelError

# SAM was trained on whole 1024 px frames. A crop of this size about the target costs a sixteenth
# as much, and still gives a small target more pixels.
CROP_SIZE = 256
FEATURE_STRIDES = (4, 8, 16)
# SAM's labels for a point on the object, and for the two corners of a box.
POINT_LABEL, CORNER_LABELS = 1, (2, 3)

Logits = NDArray[np.float32]


class Mask(NamedTuple):
    """One of SAM's answers to a click."""

    logits: Logits
    """A square that covers the crop, above 0 on the object."""
    quality: float
    """SAM's own estimate of the mask's IoU."""


class Teacher:
    """The model, on a GPU if there is one."""

    def __init__(self, name: str) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        if self.device.type == "cuda":
            has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            has_bf16 = torch.cpu._is_avx512_bf16_supported()
        self.dtype = torch.bfloat16 if has_bf16 else torch.float32
        self.model = _load(name, self.dtype).to(self.device)

    @torch.inference_mode()
    def masks_at(self, crop: Image, points: NDArray[np.float64]) -> list[Mask]:
        """Three masks for each point [N, 2] of the crop, such as a wheel, a car and a convoy."""
        *fine, coarse = self.model.get_image_embeddings(self.pixels(crop))
        places = torch.tensor(points, dtype=self.dtype, device=self.device)[None, :, None]
        labels = torch.full(places.shape[:3], POINT_LABEL, device=self.device)
        sparse, dense = self.model.get_prompt_embeddings(places, labels)
        logits, qualities, *_ = self.model.mask_decoder(
            image_embeddings=coarse,
            image_positional_embeddings=self.model.get_image_wide_positional_embeddings(),
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=True,
            high_resolution_features=fine,
        )
        squares = logits.flatten(0, 2).float().cpu().numpy()
        return list(map(Mask, squares, qualities.flatten().tolist()))

    def pixels(self, crop: Image) -> torch.Tensor:
        rgb = (crop[..., ::-1] / 255 - IMAGENET_DEFAULT_MEAN) / IMAGENET_DEFAULT_STD
        return torch.from_numpy(rgb).permute(2, 0, 1)[None].to(self.device, self.dtype)


class Memory:
    """What the teacher remembers of one object, from a box on the first crop that it is shown."""

    def __init__(self, teacher: Teacher, box: Box) -> None:
        self._teacher = teacher
        self._count = 0
        device = teacher.device
        self._session: Any = Sam2VideoInferenceSession(
            inference_device=device,
            inference_state_device=device,
            video_storage_device=device,
            dtype=teacher.dtype,
        )
        prompt = {
            "point_coords": torch.tensor(box.corners, dtype=teacher.dtype).view(1, 1, 2, 2),
            "point_labels": torch.tensor([[CORNER_LABELS]]),
        }
        self._session.add_point_inputs(self._session.obj_id_to_idx(0), 0, prompt)
        self._session.obj_with_new_inputs = [0]

    def find(self, crop: Image) -> Logits:
        """The object's mask in the next crop, which is empty if the object is not there."""
        model = self._teacher.model
        found = model(self._session, frame_idx=self._count, frame=self._teacher.pixels(crop))
        # The session would keep every frame, though SAM reads only the first and the last few.
        del self._session.processed_frames[self._count]
        forgotten = self._count - model.config.max_object_pointers_in_encoder
        self._session.output_dict_per_obj[0]["non_cond_frame_outputs"].pop(forgotten, None)
        self._count += 1
        return found.pred_masks[0, 0].float().cpu().numpy()


def _load(name: str, dtype: torch.dtype) -> Any:
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        kind = transformers.PreTrainedConfig.get_config_dict(name)[0].get("model_type")
        if kind != Sam2VideoConfig.model_type:
            raise ModelError(f"teacher {name} is not a SAM 2.1 video model")
        config: Any = Sam2VideoConfig.from_pretrained(name)
        sides = [[CROP_SIZE // stride] * 2 for stride in FEATURE_STRIDES]
        config.image_size = config.prompt_encoder_config.image_size = CROP_SIZE
        config.vision_config.backbone_config.image_size = [CROP_SIZE] * 2
        config.vision_config.backbone_feature_sizes = sides
        config.memory_attention_rope_feat_sizes = sides[-1]
        return Sam2VideoModel.from_pretrained(
            name, config=config, dtype=dtype, use_safetensors=True, use_kernels=False
        )
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load teacher {name}: {str(error).splitlines()[0]}") from None
