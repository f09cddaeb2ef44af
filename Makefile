PYTHON ?= python3
BIN := .venv/bin
VSEG := $(BIN)/vseg
INSTALLED := .venv/.installed

.PHONY: install test lint demo ablation-cityscapes ablation-synpick ablation-camvid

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

demo: $(INSTALLED)
	$(VSEG) data toy demo/data
	$(VSEG) ablate toy --data.root demo/data --out demo/runs --jobs 2 --stale repeat

# make ablation-cityscapes DATA=DIR [OUT=DIR] [ONLY="size=tiny patch=16"] [SEEDS=3] [DRY_RUN=1] [ARGS="--any.key VALUE"]
ABLATE = $(VSEG) ablate $(1) --out "$(or $(OUT),runs/$(firstword $(1)))" $(if $(DATA),--data.root "$(DATA)") \
	$(if $(ONLY),--only $(ONLY)) $(if $(SEEDS),--seeds $(SEEDS)) $(if $(filter-out 0,$(DRY_RUN)),--dry-run) $(ARGS)

ablation-cityscapes ablation-synpick: ablation-%: $(INSTALLED)
	$(call ABLATE,$* $*-controls)

ablation-camvid: $(INSTALLED)
	$(call ABLATE,camvid)
