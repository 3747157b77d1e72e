"""The rules of headers/forage.h. Where the food grows is left to the caller."""

CELLS, MAX_TURNS = 7, 25
STAY, LEFT, RIGHT = range(3)


class Forage:
    def __init__(self, places, food, meals):
        self.places, self.food, self.meals = list(places), food, meals
        self.last_moves = [STAY] * len(self.places)
        self.eaten = self.turns = 0

    def legal(self):
        return [[True, move != LEFT, True] for move in self.last_moves]

    def views(self):
        return [
            [(other - own) % CELLS for other in (self.food, *self.places[i + 1 :], *self.places[:i])] + [own]
            for i, own in enumerate(self.places)
        ]

    def step(self, moves, next_food):
        """The rewards, and whether the rules end the episode."""
        self.turns += 1
        offends = [not mask[move] for mask, move in zip(self.legal(), moves, strict=True)]
        if any(offends):
            return [-float(offence) for offence in offends], True
        shifts = {STAY: 0, LEFT: -1, RIGHT: 1}
        self.places = [(place + shifts[move]) % CELLS for place, move in zip(self.places, moves, strict=True)]
        self.last_moves = list(moves)
        eaters = self.places.count(self.food)
        rewards = [1 / eaters if place == self.food else -1 / 8 for place in self.places]
        if eaters:
            self.food, self.eaten = next_food, self.eaten + 1
        return rewards, self.eaten >= self.meals
