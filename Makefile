PYTHON ?= python3
BIN := .venv/bin
VSEG := $(BIN)/vseg
INSTALLED := .venv/.installed

.PHONY: install test lint check-wheel demo ablation-cityscapes ablation-synpick ablation-camvid

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e '.[dev]'
	@# The tests' oracles. Their dependencies would put a second OpenCV over the headless one.
	$(BIN)/pip install --no-deps cityscapesscripts==2.3.0 vos-benchmark==0.1.0
	touch $@

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-wheel: $(INSTALLED)
	rm -rf dist
	$(BIN)/python -m build --no-isolation
	PYTHON=$(PYTHON) .ci/check-install dist/*.whl

TOY = --data.root demo/data --stale repeat
demo: export OMP_NUM_THREADS = 1
demo: $(INSTALLED)
	$(VSEG) data toy demo/data
	$(VSEG) fit --config toy/segmenter --out demo/runs/frame $(TOY) --json > /dev/null
	$(VSEG) fit --config toy/videosegmenter --variant mse --out demo/runs/video $(TOY)
	$(VSEG) fit --config toy/stream --baseline demo/runs/frame --out demo/runs/stream $(TOY)
	$(VSEG) predict demo/runs/frame demo/data/sample.mp4 --compare demo/runs/stream --out demo/side-by-side.mp4 --overwrite
	$(VSEG) ablate toy --out demo/runs --jobs 2 $(TOY)
	@echo "Video: $(CURDIR)/demo/side-by-side.mp4"

# make ablation-cityscapes DATA=DIR [OUT=DIR] [ONLY="size=tiny patch=16"] [SEEDS=3] [DRY_RUN=1] [ARGS="--any.key VALUE"]
ABLATE = $(VSEG) ablate $(1) --out "$(or $(OUT),runs/$(firstword $(1)))" $(if $(DATA),--data.root "$(DATA)") \
	$(if $(ONLY),--only $(ONLY)) $(if $(SEEDS),--seeds $(SEEDS)) $(if $(filter-out 0,$(DRY_RUN)),--dry-run) $(ARGS)

ablation-cityscapes ablation-synpick: ablation-%: $(INSTALLED)
	$(call ABLATE,$* $*-controls)

ablation-camvid: $(INSTALLED)
	$(call ABLATE,camvid)
