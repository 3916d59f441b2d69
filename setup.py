from setuptools import find_packages, setup

# The demo lies outside the package, so setup.cfg's `find:` would miss it.
setup(packages=[*find_packages(include=["btgdecoder*"]), "btgdecoder.demo"])
