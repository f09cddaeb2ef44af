"""Writers of tiny datasets in each benchmark's real layout. `LAYOUTS` maps a dataset's name to its writer."""

import json
import shutil
import zipfile

import av
import numpy as np
from PIL import Image

from videosegmenter.data.index import spread_palette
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


def write_film(path, images, **options):
    """Encode RGB images as H.264, by default without loss."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264" if options else "libx264rgb", 20, options=options or {"crf": "0"})
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt = "yuv420p" if options else "rgb24"
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        container.mux(stream.encode())


def save_indexed(path, ids, palette):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(ids)
    image.putpalette(np.array(palette, np.uint8).tobytes())
    image.save(path)


def zip_cityscapes(root):
    """Replace each of the three folders by the zip that it comes in."""
    for folder in [path for path in root.iterdir() if path.is_dir()]:
        with zipfile.ZipFile(root / f"{folder.name}_trainvaltest.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("README", "")
            for path in sorted(folder.rglob("*")):
                archive.write(path, path.relative_to(root))
        shutil.rmtree(folder)
    return root


def camvid_original(root):
    """Lane markings, sky, wall, truck and scooter: the classes of `camvid`, but in colours that are grouped."""
    colours = np.array([(128, 0, 192), (128, 128, 128), (64, 192, 0), (192, 128, 192), (192, 0, 192)], np.uint8)
    stems = ["0001TP_008520", "0001TP_008550", "0006R0_f00930", "0016E5_07920", "0016E5_08190", "Seq05VD_f00000"]
    stems += [f"0016E5_{number:05d}" for number in range(7959, 7969, 2)]
    for stem, (image, mask) in zip(stems, footage(0, len(stems)), strict=True):
        save(root / "701_StillsRaw_full" / f"{stem}.png", image)
        save(root / "LabeledApproved_full" / f"{stem}_L.png", with_void(mask, colours, 0))
    return root


UAVID_COLOURS = [(0, 0, 0), (128, 0, 0), (192, 0, 192), (64, 64, 0), (64, 0, 128)]  # the classes 0, 1, 3, 6 and 7


def uavid(root, film=True):
    for split, names in {"train": ["seq1"], "val": ["seq16"], "test": ["seq21"]}.items():
        for name in names:
            folder, frames = root / f"uavid_{split}" / name, (footage(len(split), 13) * 8)[:103]
            if film:
                write_film(folder / "images.mp4", [image for image, _ in frames])
            for number in (0, 100):
                image, mask = frames[number]
                save(folder / "Images" / f"{number:06d}.png", image)
                if split != "test":
                    save(folder / "Labels" / f"{number:06d}.png", np.array(UAVID_COLOURS, np.uint8)[mask])
    return root


DAVIS = {"train": ["bear", "boat"], "val": ["blackswan", "dog"]}  # T counts for blackswan, and not for dog


def davis2016(root):
    for split, names in DAVIS.items():
        lines = []
        for seed, name in enumerate(names):
            for t, (image, mask) in enumerate(footage([len(split), seed], 7)):
                paths = f"JPEGImages/480p/{name}/{t:05d}.jpg", f"Annotations/480p/{name}/{t:05d}.png"
                values = (mask > 0).astype(np.uint8) * 255
                save(root / paths[0], image)
                save(root / paths[1], np.dstack([values, np.full_like(values, 255)]) if t == 3 else values)
                lines.append(f"/{paths[0]} /{paths[1]} \n")
        (root / "ImageSets" / "480p").mkdir(parents=True, exist_ok=True)
        (root / "ImageSets" / "480p" / f"{split}.txt").write_text("".join(lines))
    return root


def davis2017(root):
    (root / "ImageSets" / "2017").mkdir(parents=True)
    for split, names in (DAVIS | {"test-dev": ["tractor"]}).items():
        (root / "ImageSets" / "2017" / f"{split}.txt").write_text("\n".join(names) + "\n")
        for seed, name in enumerate(names):
            for t, (image, mask) in enumerate(footage([len(split), seed], 7)):
                save(root / "JPEGImages" / "480p" / name / f"{t:05d}.jpg", image)
                if t == 0 or split != "test-dev":
                    path = root / "Annotations" / "480p" / name / f"{t:05d}.png"
                    save_indexed(path, with_void(mask, range(5), 255), spread_palette(256))
    return root


def vspw(root):
    for split, length in {"train": 6, "val": 18, "test": 4}.items():
        names = [f"{len(split)}{number}_-{split}_Xvy" for number in range(2)]
        for seed, name in enumerate(names):
            for t, (image, mask) in enumerate(footage([len(split), seed], length + seed)):
                stem = f"{100 + 2 * t + t // 3:08d}"  # not evenly numbered
                save(root / "data" / name / "origin" / f"{stem}.jpg", image)
                if split != "test":
                    values = with_void(mask, [1, 61, 0, 49, 124], 255 * (t != 2))
                    save(root / "data" / name / "mask" / f"{stem}.png", values)
            (root / "data" / name / "origin" / f"._{stem}.jpg").write_bytes(b"resource fork")
        (root / f"{split}.txt").write_text("\n".join(names) + "\n")
    return root


FOLDER_COLOURS = [(0, 0, 0), (200, 30, 30), (30, 200, 30), (30, 30, 200), (250, 250, 0)]
FOLDER_CLASSES = """\
classes:
  - {name: floor, colour: [0, 0, 0]}
  - {name: cup, colour: [200, 30, 30]}
  - {name: café crème, colour: "#1EC81E"}
  - {name: box, colour: [30, 30, 200]}
  - {name: ball, colour: [250, 250, 0]}
ignore: [255, [255, 255, 255]]
"""


def folder(root):
    """Train is a folder of frames with id masks, val a video file with colour masks, and test has no masks."""
    for t, (image, mask) in enumerate(footage(0, 12), start=1):
        save(root / "videos" / "a walk" / f"{t}.png", image)
        if t % 4 == 0:
            save(root / "masks" / "a walk" / f"{t}.png", with_void(mask, range(5), 255))
    frames = footage(1, 12)
    write_film(root / "videos" / "vidéo.MP4", [image for image, _ in frames])
    for t in (4, 10):
        save(root / "masks" / "vidéo" / f"frame_{t}.png", with_void(frames[t][1], FOLDER_COLOURS, 255))
    write_film(root / "videos" / "new.mp4", [image for image, _ in footage(2, 3)])
    (root / "classes.yaml").write_text(FOLDER_CLASSES, encoding="utf-8")
    return root


LAYOUTS = {
    "cityscapes": cityscapes,
    "synpick": synpick_flat,
    "camvid": camvid,
    "toy": toy,
    "uavid": uavid,
    "davis2016": davis2016,
    "vspw": vspw,
    "folder": folder,
}
