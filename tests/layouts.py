"""Writers of tiny datasets in each benchmark's real layout. `LAYOUTS` maps a dataset's name to its writer."""

import json

import numpy as np
from PIL import Image

from videosegmenter.data.toy import episode, write_toy


def save(path, array, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path, **options)


def footage(seed, length):
    """(image, mask) pairs, 96x64, with the classes 0 to 4."""
    return list(episode(np.random.default_rng(seed), length))


def with_void(mask, ids, void):
    """Translate the toy classes to a dataset's values, and make the bottom rows void."""
    values = np.array(ids, np.uint8)[mask]
    values[-4:] = void
    return values


# Aachen has a sequence for each annotation, at frame 19. Hamburg and Frankfurt hold several snippets in one sequence.
CITYSCAPES = {
    "train": ["aachen_000000_000019", "hamburg_000000_000042", "hamburg_000000_000350"],
    "val": ["frankfurt_000000_000294", "frankfurt_000000_000576", "lindau_000003_000019"],
}


def cityscapes(root, sequences=True):
    for split, stems in CITYSCAPES.items():
        for seed, stem in enumerate(stems):
            city, (recording, _, digits) = stem.split("_")[0], stem.rpartition("_")
            frames = footage([len(split), seed], 30)
            image, mask = frames[19]
            ids = with_void(mask, [7, 11, 24, 26, 33], 1)
            labels = root / "gtFine" / split / city
            save(root / "leftImg8bit" / split / city / f"{stem}_leftImg8bit.png", image)
            save(labels / f"{stem}_gtFine_labelIds.png", ids)
            save(labels / f"{stem}_gtFine_instanceIds.png", np.where(ids >= 24, ids.astype(np.uint16) * 1000, ids))
            save(labels / f"{stem}_gtFine_color.png", image)
            (labels / f"{stem}_gtFine_polygons.json").write_text("{}")
            for offset, (image, _) in enumerate(frames if sequences else [], start=int(digits) - 19):
                path = root / "leftImg8bit_sequence" / split / city / f"{recording}_{offset:06d}_leftImg8bit.png"
                save(path, image, compress_level=1)
    return root


def synpick_flat(root):
    for split in ("train", "val"):
        for video in range(2):
            for t, (image, mask) in enumerate(footage([len(split), video], 9)):
                folder, stem = root / "processed" / split, f"{video:06d}_{t:06d}"
                save(folder / "rgb" / f"{stem}.jpg", image)
                save(folder / "masks" / f"{stem}.png", np.array([0, 3, 10, 21, 22], np.uint8)[mask])
    return root


BOP_OBJECTS = [21, 3, 10, 3]  # of the toy classes 1 to 4; one class occurs twice


def synpick_bop(root):
    for split in ("train", "val"):
        for video in range(2):
            scene, frames = root / split / f"{video:06d}", footage([len(split), video], 9)
            for t, (image, mask) in enumerate(frames):
                save(scene / "rgb" / f"{t:06d}.jpg", image)
                for place in range(len(BOP_OBJECTS)):
                    save(scene / "mask_visib" / f"{t:06d}_{place:06d}.png", (mask == place + 1).astype(np.uint8) * 255)
            objects = [{"obj_id": number, "cam_R_m2c": [], "cam_t_m2c": []} for number in BOP_OBJECTS]
            (scene / "scene_gt.json").write_text(json.dumps({str(t): objects for t in range(len(frames))}))
    return root


def camvid(root):
    names = {
        "train": ["0001TP_006690", "0001TP_006720", "0006R0_f00930", "0006R0_f00960"],
        "val": [f"0016E5_{number:05d}" for number in range(7959, 7969, 2)],
    }
    for split, stems in names.items():
        for stem, (image, mask) in zip(stems, footage(len(split), len(stems)), strict=True):
            save(root / split / f"{stem}.png", image)
            save(root / f"{split}annot" / f"{stem}.png", with_void(mask, [3, 0, 1, 8, 10], 11))
    return root


def toy(root):
    write_toy(root, episodes={"train": 2, "val": 2}, length=6)
    return root


LAYOUTS = {"cityscapes": cityscapes, "synpick": synpick_flat, "camvid": camvid, "toy": toy}
