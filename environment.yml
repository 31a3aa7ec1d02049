# From the top of a clone:  conda env create -f environment.yml  &&  conda activate ridgelib
name: ridgelib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - jupyterlab>=4.2,<5
  - nbgrader>=0.9.5,<0.10
  - numpy>=2.0,<3
  - scipy>=1.13,<2
  - sympy>=1.13,<2
  - matplotlib-base>=3.9,<4
  - ipywidgets>=8.1,<9
  - scikit-learn>=1.5,<2
  - pandas>=2.2,<4
  - pip
  # ridgelib itself, and the few small packages that its command and tests add
  - pip:
      - --editable .[test]
