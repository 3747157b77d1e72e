// The least that makes a compiler look at a game's rules.
#ifdef __CUDACC__
extern "C" __global__
#endif
    void one_step(Game::State* state, Game::Board* board, Random* random) {
  Game::step(*state, Game::legal(*state).nth(0), *random);
  *board = Game::observe(*state);
}
