"""Stable-Baselines3's MaskablePPO learns Tic-tac-toe against random play. It needs the extra `sb3`."""

from sb3_contrib import MaskablePPO

from vecsim import stats
from vecsim.envs.sb3 import VecEnv

envs = VecEnv("tic_tac_toe", num_envs=256, opponent="random")
model = MaskablePPO(
    "MlpPolicy",
    envs,
    n_steps=16,
    batch_size=512,
    n_epochs=4,
    learning_rate=3e-3,
    seed=0,
    device="cpu",
    verbose=1,
)
model.learn(60_000, log_interval=5)

result = stats.evaluate(
    "tic_tac_toe",
    lambda boards, legal: model.predict(boards, action_masks=legal, deterministic=True)[0],
    opponent="random",
    array="numpy",
)
print(result)
