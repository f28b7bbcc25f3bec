"""What a bundle installs. Each version installs on Python 3.10 to 3.13."""

NUMPY_VERSION = "2.2.6"

PINS = {
    "numpy": NUMPY_VERSION,
    "landlock": "1.0.0.dev5",
    "pyseccomp": "0.1.2",
    "gradescope-utils": "0.5.0",
}
