"""With `float_type = np.float32`, the library gives the bits that it gave when every float was a float32."""

import hashlib
import math

import numpy as np
import pytest
from gymnasium.spaces import Box
from helpers import host

import vecsim

pytestmark = pytest.mark.unoptimised

# Each digest is of the results that the last release with only float32 gave, with 0 for a NaN.
CASES = (
    ("1ad2af43", lambda v, g, x, y, n: v.sum()),
    ("1ad2af43", lambda v, g, x, y, n: g.sum()),
    ("287ec92b", lambda v, g, x, y, n: g.T.sum()),
    ("8039fa74", lambda v, g, x, y, n: (g.T * x).sum()),
    ("38072b32", lambda v, g, x, y, n: g.sum(0)[1]),
    ("902d7900", lambda v, g, x, y, n: g.mean()),
    ("7413ec9c", lambda v, g, x, y, n: g.mean(1)[2]),
    ("c65bc88d", lambda v, g, x, y, n: v.std()),
    ("b52ae663", lambda v, g, x, y, n: np.var(g, 0)[1]),
    ("d01b23f2", lambda v, g, x, y, n: v.std(ddof=1)),
    ("a7887ac9", lambda v, g, x, y, n: np.prod(v)),
    ("dcb0396a", lambda v, g, x, y, n: np.cumsum(v)[7]),
    ("b6785054", lambda v, g, x, y, n: np.linalg.norm(v)),
    ("0360d2ae", lambda v, g, x, y, n: np.linalg.norm(v, 1)),
    ("74308a93", lambda v, g, x, y, n: np.linalg.norm(v, 3)),
    ("d0f1e63e", lambda v, g, x, y, n: np.average(v, weights=abs(v))),
    ("20984f9f", lambda v, g, x, y, n: np.average(g, 0, abs(v[:3]))[1]),
    ("bc1c1675", lambda v, g, x, y, n: np.median(v)),
    ("f5b55ecc", lambda v, g, x, y, n: np.median(v[1:])),
    ("6f7ac45e", lambda v, g, x, y, n: np.trace(g)),
    ("ffaf6376", lambda v, g, x, y, n: v @ v),
    ("5091bd82", lambda v, g, x, y, n: np.cross(v[:3], v[3:6])[0]),
    ("27eaae88", lambda v, g, x, y, n: np.ptp(v)),
    ("18fed7e7", lambda v, g, x, y, n: np.mean(n * np.arange(5))),
    ("0ff7d339", lambda v, g, x, y, n: round(x, 2)),
    ("7da324b6", lambda v, g, x, y, n: round(x, -1)),
    ("e4ca0102", lambda v, g, x, y, n: round(x)),
    ("36c9852c", lambda v, g, x, y, n: np.round(v, 3)[1]),
    ("aa26fa58", lambda v, g, x, y, n: math.radians(x)),
    ("9f35e8bb", lambda v, g, x, y, n: np.degrees(v)[0]),
    ("d8b5fa41", lambda v, g, x, y, n: np.logaddexp(x, y)),
    ("854c8131", lambda v, g, x, y, n: np.interp(x, [-9, 0.3, 7], [0.1, 2.7, 1])),
    ("543dc784", lambda v, g, x, y, n: np.linspace(x, y, 7)[3]),
    ("577f4d1b", lambda v, g, x, y, n: np.linspace(0.1, y, 7)[2]),
    ("39edc336", lambda v, g, x, y, n: np.clip(x, -0.3, 0.7)),
    ("e347b8bd", lambda v, g, x, y, n: np.nan_to_num(x / (n * 0.0))),
    ("4f2546f6", lambda v, g, x, y, n: math.hypot(x, y, v[0])),
    ("b7eac9b1", lambda v, g, x, y, n: math.dist(v[:3], v[3:6])),
    ("1ad2af43", lambda v, g, x, y, n: math.fsum(v)),
    ("1ad2af43", lambda v, g, x, y, n: sum(v)),
    ("12c06799", lambda v, g, x, y, n: sum([x, y, 0.1])),
    ("e760a87d", lambda v, g, x, y, n: math.log(abs(x), 3)),
    ("9b2ec488", lambda v, g, x, y, n: math.pow(abs(x), y)),
    ("d20619c2", lambda v, g, x, y, n: math.modf(x)[0]),
    ("5a245cd2", lambda v, g, x, y, n: math.fmod(x, y)),
    ("e24198b4", lambda v, g, x, y, n: np.sqrt(np.int8(abs(n)))),
    ("43f8551f", lambda v, g, x, y, n: np.sin(n)),
    ("d7f11938", lambda v, g, x, y, n: np.power(x, 3)),
    ("183425eb", lambda v, g, x, y, n: np.divide(n, 7)),
    ("931744ec", lambda v, g, x, y, n: np.add(x, 0.1)),
    ("0049ac71", lambda v, g, x, y, n: np.hypot(v, n)[1]),
    ("6784c886", lambda v, g, x, y, n: np.mod(x, 0.3)),
    ("525bd58a", lambda v, g, x, y, n: np.square(x)),
    ("bd0e89c5", lambda v, g, x, y, n: np.exp(v)[2]),
    ("d1c6ac92", lambda v, g, x, y, n: np.where(v > 0, 0.1, n)[0]),
    ("e0aade72", lambda v, g, x, y, n: np.isclose(x, x + 1e-05)),
    ("1ce72bcf", lambda v, g, x, y, n: math.isclose(x, y, rel_tol=0.5)),
    ("29f7ffcb", lambda v, g, x, y, n: np.select([v > 0], [v * 0.1], 0.3)[0]),
    ("78b961a3", lambda v, g, x, y, n: np.maximum(x, 0.1)),
    ("525bd58a", lambda v, g, x, y, n: np.power(v, 2)[0]),
)


class Cases(vecsim.Game):
    float_type = np.float32

    def __init__(self):
        self.action_space, self.observation_space = Box(-9, 9, (12,)), Box(-np.inf, np.inf, (len(CASES),))
        self.values = np.ones(12, np.float32)

    def reset(self, random):
        pass

    def step(self, action, random):
        self.values[:] = action
        return 0, False

    def observe(self):
        v, results = self.values, np.zeros(len(CASES), np.float32)
        for place, (_, case) in enumerate(list(CASES)):
            results[place] = case(v, v.reshape(3, 4), float(v[0]), float(v[1]), int(v[2]))
        return results


def test_the_bits_are_kept(device):
    sim = vecsim.Simulator(Cases, 512, device=device, array="numpy")
    sim.step(np.random.default_rng(0).uniform(-9, 9, (512, 12)).astype(np.float32))
    columns = (np.where(np.isnan(column), 0, column) for column in host(sim.boards).T)
    found = [hashlib.sha256(column.tobytes()).hexdigest()[:8] for column in columns]
    assert found == [digest for digest, _ in CASES]
