# Every target makes the virtual environment it needs. PYTHON must be 3.11 to 3.14.
PYTHON ?= python3
JOBS ?= 2
PORT ?= 8000

BIN := $(CURDIR)/.venv/bin
PY := .venv/bin/python
ENV := .venv/installed
CHAPTERS ?= $(wildcard chapters/*.ipynb)
CACHE := _build/.jupyter_cache
NODE := node_modules/installed
LAB := _build/lab/NOTICES.txt
NPM := $(shell command -v npm)
OLDEST := .venv/oldest
NEWEST := .venv/newest
SPHINX := .venv/bin/jupyter-book build --quiet --warningiserror --keep-going .

# The problems are small, so one BLAS thread in each of several processes is the faster way.
export OPENBLAS_NUM_THREADS := 1
export OMP_NUM_THREADS := 1
export MKL_NUM_THREADS := 1
export VECLIB_MAXIMUM_THREADS := 1
# Notebooks run on the environment's own kernel, even if the user has one of the same name.
export PATH := $(BIN):$(PATH)
export JUPYTER_PATH := $(CURDIR)/.venv/share/jupyter

.PHONY: $(shell sed -n 's/^\([a-z-]*\):.*/\1/p' Makefile)

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-16s %s\n", $$1, $$2}' Makefile

# The stamp is written last, so an environment without one is made afresh.
$(ENV): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("Python 3.11 to 3.14 is needed: name one with make PYTHON=...")'
	test -f $@ || $(PYTHON) -m venv --clear .venv
	$(PY) -m pip install --quiet --disable-pip-version-check -r requirements.txt
	touch $@

$(NODE): package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund --loglevel error
	touch $@

# The Python that the labs run in the browser, pinned by package-lock.json and tools/lab/numpy.txt.
$(LAB): $(NODE) $(wildcard tools/lab/*.*) | $(ENV)
	$(PY) tools/lab/pack.py $(@D)

test: lint test-package test-chapters ## all three checks below

lint: $(ENV) ## ruff on everything, mypy on the package
	$(PY) -m ruff check
	$(PY) -m ruff format --check
	$(PY) -m mypy

lint-js: $(NODE) ## Biome on the site's JavaScript, and TypeScript on the types of the lab's; needs npm
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc

test-package: $(ENV) ## the unit tests and the examples in docstrings
	$(PY) -m pytest -q -n $(JOBS) --dist worksteal

test-chapters: $(ENV) ## run the chapters and compare their outputs with the stored ones
	$(PY) -m pytest -q -n $(JOBS) --dist loadfile --nbval --nbval-current-env \
		--nbval-sanitize-with tools/nbval.cfg $(CHAPTERS)

test-visible: $(ENV) ## run each chapter without its folded cells, as a reader would paste it
	$(PY) -m pytest -q -n $(JOBS) --dist worksteal tools/test_visible_cells.py

test-install: $(ENV) ## install a wheel, and the last commit, in clean environments and use them
	$(PY) -m pytest -q -n $(JOBS) --dist load tools/test_install.py

# Every ">=" of pyproject.toml becomes "==". Those releases were built for Python 3.11, and
# that Matplotlib makes a later pyparsing warn.
test-oldest: ## test-package on the oldest releases that pyproject.toml admits; needs Python 3.11
	test -f $(OLDEST)/installed || $(PYTHON) -m venv --clear $(OLDEST)
	grep -oE '[a-z-]+>=[0-9.]+' pyproject.toml | sed '/^setuptools/d; s/>=/==/' > $(OLDEST)/oldest.txt
	grep '^pytest' requirements.txt >> $(OLDEST)/oldest.txt
	$(OLDEST)/bin/pip install --quiet --disable-pip-version-check --no-compile \
		"pyparsing<3.2" -r $(OLDEST)/oldest.txt -e ".[chapters,benchmark]"
	touch $(OLDEST)/installed
	$(OLDEST)/bin/python -m pytest -q -n $(JOBS) --dist worksteal

# The newest NumPy and SciPy are built only for recent Pythons, so the versions are printed.
test-newest: ## test-package on the newest releases that PYTHON can install; best with Python 3.14
	$(PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/pip install --quiet --disable-pip-version-check --no-compile \
		pytest pytest-xdist -e ".[chapters,benchmark]"
	$(NEWEST)/bin/pip freeze | grep -E '^(numpy|scipy|scikit-learn|cvxopt)='
	$(NEWEST)/bin/python -m pytest -q -n $(JOBS) --dist worksteal

# jcache runs the chapters side by side. Jupyter Book runs any that failed again, and reports them.
book: $(ENV) $(if $(NPM),$(LAB)) ## run the chapters and build the site, with a wheel to download, in _build/html
	rm -rf $(CACHE) _build/.doctrees _build/html _build/jupyter_execute
	mkdir -p $(CACHE)
	.venv/bin/jcache notebook --cache-path $(CACHE) add $(CHAPTERS) > /dev/null
	printf '%s\n' $(CHAPTERS) | xargs -n 1 -P $(JOBS) \
		.venv/bin/jcache notebook --cache-path $(CACHE) execute --timeout 300 > /dev/null
	$(PY) -m build --quiet --outdir _build/html/downloads
	$(SPHINX)
	@test -f $(LAB) || echo "npm was not found, so the site has still figures in place of its labs."

serve: $(ENV) ## show the site, with its labs, at http://localhost:8000; builds it if there is none
	test -f _build/html/index.html || $(MAKE) book
	$(PY) -m http.server --bind 127.0.0.1 --directory _build/html $(PORT)

test-site: $(ENV) ## after `make book`: check every page, download and lab in Chromium, and any PDF
	$(PY) -m pytest -q -n $(JOBS) --dist worksteal tools/test_site.py tools/test_search.py \
		tools/test_downloads.py tools/test_lab.py tools/test_pdf.py

pdf: book ## print the whole book to _build/reftwin.pdf with Chromium, and link it from the site
	$(PY) tools/print_book.py
	cp _build/reftwin.pdf _build/html/downloads
	$(SPHINX)

lab-benchmark: $(ENV) ## after `make book`: the lab's size and speed, for its chapter; best on an idle machine
	$(PY) tools/lab_benchmark.py
	$(PY) tools/refresh.py chapters/lab.ipynb

refresh: $(ENV) ## store fresh outputs in the chapters, or in CHAPTERS=chapters/svm.ipynb
	printf '%s\n' $(CHAPTERS) | xargs -n 1 -P $(JOBS) $(PY) tools/refresh.py

clean: ## remove what was built
	rm -rf _build

# Each of these rewrites tables in data/results/, and resumes if it was killed. ONLY selects pieces,
# as in: make reproduce ONLY="--dataset heart --method twin_socp"
EXPERIMENT := $(PY) -m reftwin.experiments

gap-sweep: $(ENV) ## the duality gap of every model with both solvers, over the grids of the SOCP paper
	$(EXPERIMENT) gap_sweep $(ONLY)

reference-sweep: $(ENV) ## each reference file against the engine, on the sixteen sets
	$(EXPERIMENT) reference_sweep --jobs $(JOBS) $(ONLY)

defaults: $(ENV) ## each estimator with no number given, beside logistic regression and SVC
	$(EXPERIMENT) defaults $(ONLY)

defaults-time: $(ENV) ## the time of those fits, beside a search of SVC and one logistic regression
	$(EXPERIMENT) defaults_time $(ONLY)

costs: $(ENV) ## those fits again, with class weights that favour one class five to one
	$(EXPERIMENT) costs $(ONLY)

skewed: $(ENV) ## the cone models against a class-weighted SVM, on sets with a rare class
	$(EXPERIMENT) skewed $(ONLY)

many-classes: $(ENV) ## one plane for each class against one-against-one and SVC, by nested cross-validation
	$(EXPERIMENT) many_classes $(ONLY)

reproduce: $(ENV) ## Tables 2 and 3 of Maldonado et al., on their full grids
	$(EXPERIMENT) socp_tables --jobs $(JOBS) $(ONLY)

choices: $(ENV) ## the linear models under other seeds, scaling, subscripts and score
	$(EXPERIMENT) socp_choices --jobs $(JOBS) $(ONLY)

tied: $(ENV) ## the kernel models of Table 3 with their subscripts tied
	$(EXPERIMENT) socp_tied --jobs $(JOBS) $(ONLY)

comparison: $(ENV) ## four methods and four baselines on sixteen sets, by nested cross-validation
	$(EXPERIMENT) comparison --jobs $(JOBS) $(ONLY)

nested: $(ENV) ## nested cross-validation of the same methods
	$(EXPERIMENT) nested --jobs $(JOBS) $(ONLY)

two-small: $(ENV) ## time each twin against the model with one plane
	$(EXPERIMENT) two_small $(ONLY)

path-claims: $(ENV) ## the six claims of Yang et al. on eighteen sets
	for claim in equal start accuracy speed noise; do $(EXPERIMENT) claim_$$claim $(ONLY) || exit 1; done

path-large: $(ENV) ## time the four paths at 400 and 2,000 rows
	$(EXPERIMENT) claim_large $(ONLY)

benchmark: $(ENV) ## time and memory of the cone models beside their baselines; best on an idle machine
	$(EXPERIMENT) benchmark $(ONLY)

scaling: $(ENV) ## low-rank kernels and growth in the rows, beside their baselines; best on an idle machine
	$(EXPERIMENT) scaling $(ONLY)

path-sweep: $(ENV) ## certify all five paths at every breakpoint, on seventeen sets
	$(EXPERIMENT) path_sweep $(ONLY)

path-benchmark: $(ENV) ## the time and memory of a path, against single fits by CVXOPT
	$(EXPERIMENT) path_benchmark $(ONLY)
