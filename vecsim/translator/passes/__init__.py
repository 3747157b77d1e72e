"""What is done to a translated function before it is printed, a job to a module."""

from vecsim.translator.ir import Body, Effect
from vecsim.translator.passes import fusion, jumps, loops, pruning, scopes, speculation


def run(body: Body) -> Body:
    pruning.prune(body)
    body = jumps.structure(body)
    pruning.forward_copies(body)
    pruning.prune(body)
    pruning.tidy(body)
    fusion.fuse(body)
    pruning.prune(body)
    pruning.tidy(body)
    fusion.build_in_place(body)
    fusion.build_mask_in_place(body)
    loops.unroll(body)
    speculation.speculate(body)
    loops.bound(body)
    scopes.declare(body)
    return body[:-1] if body and isinstance(last := body[-1], Effect) and last.code.form == "return" else body
