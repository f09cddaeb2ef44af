"""Video semantic segmentation on PyTorch Lightning."""
