"""VSPW: 124 classes, with a mask for every frame at 15 frames a second."""

from pathlib import Path

from videosegmenter.data.colours import Coding
from videosegmenter.data.index import Classes, Frame, Index, Video, spread_palette
from videosegmenter.data.labels import VOID, IdMask, id_table
from videosegmenter.data.rules import ResultFormat, Rules
from videosegmenter.data.sources import Missing, images_in, listed_lines
from videosegmenter.errors import UserError

NAMES = (
    "wall ceiling door stair ladder escalator Playground_slide handrail_or_fence window rail goal pillar pole floor "
    "ground grass sand athletic_field road path crosswalk building house bridge tower windmill well_or_well_lid "
    "other_construction sky mountain stone wood ice snowfield grandstand sea river lake waterfall water "
    "billboard_or_Bulletin_Board sculpture pipeline flag parasol_or_umbrella cushion_or_carpet tent roadblock car bus "
    "truck bicycle motorcycle wheeled_machine ship_or_boat raft airplane tyre traffic_light lamp person cat dog horse "
    "cattle other_animal tree flower other_plant toy ball_net backboard skateboard bat ball "
    "cupboard_or_showcase_or_storage_rack box traveling_case_or_trolley_case basket bag_or_package trash_can cage "
    "plate tub_or_bowl_or_pot bottle_or_cup barrel fishbowl bed pillow table_or_desk chair_or_seat bench sofa shelf "
    "bathtub gun commode roaster other_machine refrigerator washing_machine Microwave_oven fan curtain textiles "
    "clothes painting_or_poster mirror flower_pot_or_vase clock book tool blackboard tissue screen_or_television "
    "computer printer Mobile_phone keyboard other_electronic_product fruit food instrument train"
)
CLASSES = Classes(tuple(NAMES.split()), spread_palette(125)[1:])
TABLE = id_table({0: VOID, 255: VOID} | {i + 1: i for i in range(124)})
RESULTS = Coding(id_table({i: i for i in [*range(124), VOID]}), remedy="Save class ids from 0 to 123.")
RULES = Rules(ResultFormat(values=range(124), coding=RESULTS), score_absent_classes=False, several_voids=True)


def _video(folder: Path, labelled: bool) -> Video:
    """Frames follow each other in the order of their names, whatever numbers those hold."""
    images, masks = images_in(folder / "origin"), images_in(folder / "mask")
    if not (images or masks):
        raise Missing(str(folder / "origin")).error()
    frames = []
    for number, stem in enumerate(sorted(images.keys() | masks.keys())):
        label = IdMask(masks[stem], TABLE) if stem in masks else Missing(f"{folder}/mask/{stem}.png")
        image = images.get(stem) or Missing(f"{folder}/origin/{stem}.jpg")
        frames.append(Frame(number, stem, image, label if labelled else None))
    return Video(folder.name, frames)


def index(root: Path, split: str) -> Index:
    """Index the videos that `{split}.txt` lists."""
    if not (listing := root / f"{split}.txt").is_file():
        raise UserError(f"{listing} is missing. data.root must hold VSPW's train.txt, val.txt and data/.")
    names = dict.fromkeys(listed_lines(listing))
    return Index(CLASSES, [_video(root / "data" / name, labelled=split != "test") for name in names], rules=RULES)


COMPONENT = index
