"""Where training runs: on a CUDA GPU, if PyTorch sees one."""

import numpy as np
import torch
from torch import Tensor

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
torch.backends.cuda.matmul.allow_tf32 = True


def tensor(values: np.ndarray, device: torch.device = DEVICE) -> Tensor:
    return torch.from_numpy(values).to(device, non_blocking=True)
