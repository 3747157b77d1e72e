// The kernels that learn from a rollout. They know nothing of the game.
#include "kernels/ppo/optimiser.h"
#include "kernels/ppo/scaling.h"

PARTS_KERNEL(scale, follow_scales, Training, 32)
PARTS_KERNEL(differentiate_minibatch, add_gradients, Training, 32 * learning_crews)
PARTS_KERNEL(gather, gather_gradient, Training, 256)
PARTS_KERNEL(optimise, step_weights, Training, 256)
PARTS_KERNEL(pack, pack_weights, Training, 256)
