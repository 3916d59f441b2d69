"""Grow-diag-final-and on sets of points."""

import itertools

NEIGHBOURS = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]


def grow_diag_final_and(of_source, of_target):
    forward = [(i, j) for i, j in enumerate(of_source) if j >= 0]
    backward = [(i, j) for j, i in enumerate(of_target) if i >= 0]
    links = set(forward) & set(backward)

    def free(point):
        return [all(link[side] != point[side] for link in links) for side in (0, 1)]

    before = None
    while before != links:
        before = set(links)
        for i, j in itertools.product(range(len(of_source)), range(len(of_target))):
            for down, right in NEIGHBOURS if (i, j) in links else []:
                point = (i + down, j + right)
                if point in forward + backward and any(free(point)):
                    links.add(point)
    for point in backward + forward:
        if all(free(point)):
            links.add(point)
    return sorted(links)
