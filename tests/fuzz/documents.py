"""Damage to JSON that leaves it JSON."""

import copy

from fuzz import unusual

ODDITIES = (None, True, 0.5, "", "null", [], [[0, 0]], [0, 0, 0, 0], {}, {"a": 1})


def damage(trial, place):
    """Replaces, repeats or removes one item, somewhere below a list or a dict."""
    while place:
        key = trial.pick(list(place) if isinstance(place, dict) else range(len(place)))
        item, chance = place[key], trial.random()
        if item and isinstance(item, dict | list) and chance < 0.9:
            place = item
            continue
        chance = trial.random()
        if chance < 0.1:
            del place[key]
        elif chance < 0.2 and isinstance(place, list):
            place.insert(trial.below(len(place)), item)
        elif chance < 0.3 or not isinstance(item, int | str):
            place[key] = copy.deepcopy(trial.pick(ODDITIES))
        elif isinstance(item, int):
            place[key] = item + trial.pick((-1, 1)) if chance < 0.6 else unusual.integer(trial)
        else:
            place[key] = unusual.text(trial)
        return
