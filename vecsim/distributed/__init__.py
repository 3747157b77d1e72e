"""Games shared out over Ray actors, with the same bits as on one machine. It needs the extra `ray`."""

from vecsim.distributed.cluster import Cluster
from vecsim.distributed.evaluation import evaluate

__all__ = ["Cluster", "evaluate"]
