"""OpenCV's answers. The system's Python runs this: requests come as JSON on standard input, and arrays go to a file."""

import json
import sys

import cv2
import numpy as np


def imread(image):
    return cv2.imread(image)


def pixels_of(image, colour):
    pixels = cv2.imread(image, cv2.IMREAD_ANYCOLOR)
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 and colour == "grey" else pixels


def descriptor_of(setup):
    sizes = (tuple(setup[name]) for name in ("window", "block", "stride", "cell"))
    sigma, gamma, signed = setup.get("sigma", -1), setup["gamma"], setup.get("signed-gradient", False)
    return cv2.HOGDescriptor(*sizes, setup["bins"], 1, sigma, 0, 0.2, gamma, 64, signed)


def describe(image, setup, regions):
    hog, pixels, window = descriptor_of(setup), pixels_of(image, setup["colour"]), tuple(setup["window"])

    def one(x, y, width, height):
        if (width, height) == window and setup["edges"] == "image":
            return hog.compute(pixels, locations=[(x, y)])
        crop = pixels[y : y + height, x : x + width].copy()
        return hog.compute(cv2.resize(crop, window, interpolation=cv2.INTER_LINEAR_EXACT))

    return np.stack([one(*region).ravel() for region in regions])


def predict(model, **description):
    svm, descriptors = cv2.ml.SVM_load(model), describe(**description)
    return np.hstack([svm.predict(descriptors, flags=flags)[1] for flags in (cv2.ml.STAT_MODEL_RAW_OUTPUT, 0)])


def detect(image, model, setup, weights, search):
    """Saves the detector as `model`, too."""
    hog = descriptor_of(setup)
    hog.setSVMDetector(np.float32(weights) if weights else cv2.HOGDescriptor_getDefaultPeopleDetector())
    hog.save(model)
    step, padding = tuple(search["step"]), tuple(search["padding"])
    pixels = pixels_of(image, setup["colour"])
    boxes, scores = hog.detectMultiScale(
        pixels, search["threshold"], step, padding, search["scale"], search["group-threshold"]
    )
    return np.column_stack([np.reshape(boxes, (-1, 4)), np.ravel(scores)])


if __name__ == "__main__":
    cv2.setNumThreads(1)  # detectMultiScale stores boxes and scores under separate locks, so threads can mismatch them.
    np.savez(sys.argv[1], *(globals()[request.pop("call")](**request) for request in json.load(sys.stdin)))
