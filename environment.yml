# conda env create -f environment.yml && conda activate dicelab
name: dicelab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - beautifulsoup4>=4.13
  - dask-core>=2024.8
  - distributed>=2024.8
  - filelock>=3.13
  - hypothesis
  - ipykernel>=6.29
  - jinja2>=3.1
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - loky>=3.4
  - matplotlib-base>=3.9
  - mistune>=3.0
  - mypy
  - nbclient>=0.10
  - nbconvert-core>=7.16.5
  - nbval>=0.11
  - numba>=0.61
  - numpy=2.4 # another minor version may draw other numbers from a seed than the stored outputs have
  - openpyxl>=3.1
  - pandas>=2.2
  - papermill>=2.6
  - psutil>=5.9
  - pytest>=8.2,<10
  - pytest-xdist>=3.7
  - pyyaml>=6
  - ruff
  - scipy>=1.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - -e . # which brings icepool, math-core and a recent python-calamine
