"""OpenCV's side of svm_peers_test.cpp: `svm_opencv.py train|score FOLDER`.

The folder holds `values` (float32) and `labels` (float64). `train` saves a model of every type and kernel in
`models/`. Both then load each model there and write its scores and labels to `scores/`.
"""

import itertools
import sys
from pathlib import Path

import cv2
import numpy as np

TYPES = ["C_SVC", "NU_SVC", "ONE_CLASS", "EPS_SVR", "NU_SVR"]
KERNELS = [("LINEAR", 1), ("POLY", 3), ("POLY", 2.5), ("RBF", 1), ("SIGMOID", 1), ("CHI2", 1), ("INTER", 1)]
ENDINGS = ["xml", "yml", "json", "xml.gz", "yml.gz", "xml?base64", "yml?base64", "json?base64"]


def train(values, labels, models):
    for kind, (kernel, degree) in itertools.product(TYPES, KERNELS):
        svm = cv2.ml.SVM_create()
        svm.setType(getattr(cv2.ml, f"SVM_{kind}"))
        svm.setKernel(getattr(cv2.ml, f"SVM_{kernel}"))
        svm.setDegree(degree)
        svm.setGamma(0.8)
        svm.setCoef0(-0.5)  # Makes some of a polynomial's bases negative.
        svm.setNu(0.45)
        svm.setP(0.1)
        svm.train(values, cv2.ml.ROW_SAMPLE, labels.astype(np.int32 if kind.endswith("SVC") else np.float32))
        for number, ending in enumerate(ENDINGS):
            svm.save(f"{models}/{kind}-{kernel}-{degree}-{number}.{ending}")


def main():
    command, folder = sys.argv[1], Path(sys.argv[2])
    labels = np.fromfile(folder / "labels", np.float64)
    values = np.fromfile(folder / "values", np.float32).reshape(len(labels), -1)
    if command == "train":
        train(values[: len(labels) // 2], labels[: len(labels) // 2], folder / "models")
    (folder / "scores").mkdir()
    for path in (folder / "models").iterdir():
        svm = cv2.ml.SVM_load(str(path))
        columns = [svm.predict(values, flags=flags)[1] for flags in (cv2.ml.STAT_MODEL_RAW_OUTPUT, 0)]
        np.savetxt(folder / "scores" / f"{path.name}.txt", np.hstack(columns))


if __name__ == "__main__":
    main()
