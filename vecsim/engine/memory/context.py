"""What all the parts of a batch need in order to build and launch kernels."""

from typing import NamedTuple

from vecsim.backends.base import Backend
from vecsim.engine.build.config import BuildConfig
from vecsim.engine.memory.errors import DeviceErrors
from vecsim.kernels import abi
from vecsim.spec import Spec


class Context(NamedTuple):
    backend: Backend
    config: BuildConfig
    spec: Spec
    argument: abi.Batch
    errors: DeviceErrors
