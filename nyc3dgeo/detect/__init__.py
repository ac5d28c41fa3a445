"""Find vehicles in a photo, and tell their viewpoint and type. Arrays in, arrays out."""

DEFAULT_DETECTOR = "facebook/detr-resnet-50"

# The device that OpenVINO serves. Any other is one of torch's, such as "cuda".
CPU = "cpu"
