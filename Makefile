PYTHON ?= python3
BIN := .venv/bin
OUT := build/demo
PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: demo serve check test bench lint

demo: .venv/installed-all
	mkdir -p $(OUT)
	$(BIN)/skerry connect examples/korea.txt --min-length 2
	$(BIN)/skerry connect examples/korea.tif --route euclidean --no-map --overwrite \
		-o $(OUT)/korea.png -o $(OUT)/korea.geojson
	$(BIN)/skerry patches examples/county.tif --land 41,43 --adjacency 8 --min-area 5ha \
		--route least-cost --cost-table examples/county_costs.csv --max-length 3000 \
		--distance 1500 --overwrite -o $(OUT)/county.gpkg -o $(OUT)/county.csv -o $(OUT)/county.png
	$(BIN)/skerry patches examples/county.tif --land 41,43 --adjacency 8 --min-area 5ha \
		--route least-cost --cost-table examples/county_costs.csv --max-length 3000 \
		--distance 1500 --compare-barrier examples/county_road.geojson --overwrite -o $(OUT)/road.png
	$(BIN)/skerry steiner examples/cover.tif --land 1 --cost-table examples/costs.csv --no-map \
		--overwrite -o $(OUT)/steiner.png
	$(BIN)/skerry connect examples/cave.txt --water '#' --route least-cost --moves 4 --border 1 \
		--loops 1 --overwrite --carved $(OUT)/cave.txt --fill .
	$(BIN)/skerry stencil examples/stencil.png --width 120mm --overwrite \
		-o $(OUT)/stencil.svg -o $(OUT)/stencil.dxf --preview $(OUT)/stencil.png
	$(BIN)/skerry reserve examples/price.csv examples/species.tif --targets 17% --pieces 1 \
		--boundary-penalty 2 --time-limit 5 --overwrite -o $(OUT)/reserve.png
	$(BIN)/skerry count examples/precincts.txt --size 20 --by S --overwrite -o $(OUT)/seats.png
	$(BIN)/skerry best examples/new_mexico.json --parts 3 --balance pop --tolerance 0.5% \
		--overwrite -o $(OUT)/new_mexico.csv
	$(BIN)/skerry judge 17472 examples/17472.txt --explain
	$(BIN)/skerry judge 1941 examples/1941.txt --explain
	@echo "The files are in $(OUT)"

serve: .venv/installed-all
	$(BIN)/python -m skerry.runtime.precompile
	$(BIN)/skerry serve

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

check: lint
	$(BIN)/python -m skerry.runtime.precompile
	$(PYTEST) -m "not slow"

# Kernels do not check their indices, so their tests run once more with the checks compiled in.
test: lint
	$(BIN)/python -m skerry.runtime.precompile
	$(PYTEST) -rs
	SKERRY_JIT=checked $(BIN)/python -m skerry.runtime.precompile
	SKERRY_JIT=checked $(PYTEST) -k compiled

bench: .venv/installed-bench
	$(BIN)/pip install --quiet --no-deps landschaft==1.52.0
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
