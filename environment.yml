# conda env create -f environment.yml && conda activate dicelab
name: dicelab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - dask-core
  - distributed
  - filelock
  - hypothesis
  - ipykernel
  - ipywidgets
  - jinja2
  - jupyterlab
  - matplotlib-base
  - mypy
  - nbconvert-core
  - nbval
  - numba
  - numpy
  - openpyxl
  - pandas
  - papermill
  - psutil
  - pytest>=8.2,<10
  - pyyaml
  - ruff
  - scipy
  - tqdm
  - pip
  - pip:
      - -e .
