// A neural network, such as `vecsim train` makes. It draws a discrete action, and plays a Box's mean.
//
// network/header.py fits it to a game's spaces, which it is given as OPTION_spaces.
#pragma once
#include "kernels/network/player.h"

struct NetworkOptions {
  OPTION(int, width, 64, 1, 1024);  // It is rounded up to a multiple of 32.
  OPTION(int, depth, 2, 1, 8);
  OPTION(int, memory, 0, 0, 1);
  OPTION(int, greedy, 0, 0, 1);  // It then plays the likeliest action.
};

struct Policy : vecsim::network::Player<vecsim::network::Shape<NetworkOptions::width, NetworkOptions::depth,
                                                               NetworkOptions::memory, OPTION_spaces>,
                                        NetworkOptions::greedy> {};

// A suitable batch: the games on a GPU, those on a CPU, and those more for each of its threads.
HINT(batch, 65536, 0, 128);
