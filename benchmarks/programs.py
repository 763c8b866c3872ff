"""The inner steps of real programs: some under each library's compiler, some as plain NumPy."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy
from libraries import Array, Function
from workloads import Inputs, call, group

Program = Callable[[Inputs, bool], Function]


def eager(program: Program) -> Callable[[Inputs], Function]:
    return lambda i: program(i, False)


def compiled(program: Program) -> Callable[[Inputs], Function]:
    return lambda i: program(i, True)


def run(i: Inputs, jit: bool, function: Function, *args: Array) -> Function:
    return call(i.lib.compile(function) if jit else function, *args)


def doubles(i: Inputs, *dims: int) -> Array:
    return i.normal(*dims, dtype="float64")


def between(i: Inputs, low: float, high: float, *dims: int) -> Array:
    return i.lib.put(i.rng.uniform(low, high, i.shape(*dims)))


def pixels(i: Inputs, *dims: int) -> Array:
    return i.lib.put(i.rng.normal(110, 40, i.shape(*dims)).clip(0, 255).astype("uint8"))


def n_body(i: Inputs, jit: bool) -> Function:
    def step(position: Array, velocity: Array, mass: Array) -> Array:
        offset = position[None, :, :] - position[:, None, :]
        squared = (offset * offset).sum(axis=2) + 0.01
        pull = mass / (squared * i.xp.sqrt(squared))
        velocity = velocity + 0.01 * (offset * pull[:, :, None]).sum(axis=1)
        return position + 0.01 * velocity, velocity

    return run(i, jit, step, doubles(i, 600, 3), doubles(i, 600, 3), between(i, 1, 2, 600))


def heat(i: Inputs) -> Function:
    """Ten Jacobi sweeps that write the grid's interior in place."""

    def sweep(u: Array) -> Array:
        u = i.lib.copy(u)
        for _ in range(10):
            mean = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
            u = i.lib.assign(u, numpy.s_[1:-1, 1:-1], mean)
        return u

    return call(sweep, doubles(i, 300, 300))


def game_of_life(i: Inputs, jit: bool) -> Function:
    def step(board: Array) -> Array:
        shifts = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
        first, *rest = (i.xp.roll(board, shift, (0, 1)) for shift in shifts)
        neighbours = sum(rest, first)
        return i.lib.astype((neighbours == 3) | ((board == 1) & (neighbours == 2)), "uint8")

    return run(i, jit, step, i.lib.put(i.rng.randint(0, 2, i.shape(1000, 1000)).astype("uint8")))


def mandelbrot(i: Inputs, jit: bool) -> Function:
    def escape_times(x: Array, y: Array) -> Array:
        real, imaginary, times = x, y, i.xp.zeros_like(x, dtype=i.xp.int32)
        for _ in range(16):
            inside = real * real + imaginary * imaginary <= 4
            real, imaginary = (
                i.xp.where(inside, real * real - imaginary * imaginary + x, real),
                i.xp.where(inside, 2 * real * imaginary + y, imaginary),
            )
            times = times + inside
        return times

    side = i.size(300)
    plane = numpy.meshgrid(numpy.linspace(-2, 0.7, side), numpy.linspace(-1.2, 1.2, side))
    return run(i, jit, escape_times, *map(i.lib.put, plane))


def julia_complex(i: Inputs) -> Function:
    def orbit(z: Array) -> Array:
        for _ in range(5):
            z = z * z + (-0.4 + 0.6j)
        return abs(z)

    return call(orbit, i.lib.put(i.rng.uniform(-0.7, 0.7, i.shape(200_000, 2)) @ [1, 1j]))


def lorenz_ensemble(i: Inputs, jit: bool) -> Function:
    """A Runge-Kutta step of 5,000 trajectories."""

    def slope(state: Array) -> Array:
        x, y, z = state[0], state[1], state[2]
        return i.xp.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    def step(state: Array) -> Array:
        a = slope(state)
        b = slope(state + 0.005 * a)
        c = slope(state + 0.005 * b)
        return state + 0.01 / 6 * (a + 2 * b + 2 * c + slope(state + 0.01 * c))

    return run(i, jit, step, doubles(i, 3, 5000))


def bouncing_particles(i: Inputs) -> Function:
    def step(position: Array, velocity: Array) -> Array:
        position = position + 0.1 * velocity
        velocity = i.xp.where(abs(position) > 1, -velocity, velocity)
        return i.xp.clip(position, -1, 1), velocity, 0.5 * (velocity**2).sum()

    return call(step, between(i, -1, 1, 1000, 2), doubles(i, 1000, 2))


def black_scholes(i: Inputs, jit: bool) -> Function:
    def normal_below(x: Array) -> Array:
        return 0.5 + 0.5 * i.lib.erf(x * math.sqrt(0.5))

    def prices(spot: Array, strike: Array, years: Array) -> Array:
        rate, volatility = 0.02, 0.3
        spread = volatility * i.xp.sqrt(years)
        upper = (i.xp.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
        discounted = strike * i.xp.exp(-rate * years)
        buy = spot * normal_below(upper) - discounted * normal_below(upper - spread)
        return buy, buy - spot + discounted

    ranges = (10, 50), (10, 50), (0.25, 2)
    return run(i, jit, prices, *(between(i, *ends, 500_000) for ends in ranges))


def monte_carlo(i: Inputs) -> Function:
    """The average price along each of 50,000 simulated paths."""
    paths, steps = i.size(50_000), 24
    draw = i.lib.sampler("standard_normal", paths * steps)
    return lambda: i.xp.exp(i.xp.cumsum(0.04 * draw().reshape(paths, steps), axis=1)).mean(axis=1)


def drawdown(i: Inputs) -> Function:
    def worst_loss(returns: Array) -> Array:
        wealth = i.xp.cumprod(1 + returns, axis=0)
        return i.xp.amax(1 - wealth / i.lib.running_max(wealth), axis=0)

    return call(worst_loss, i.normal(2500, 200, dtype="float64", scale=0.01))


def moving_average(i: Inputs) -> Function:
    def bands(price: Array) -> Array:
        def mean(x: Array) -> Array:
            total = i.xp.cumsum(x, axis=0)
            return (total[20:] - total[:-20]) / 20

        centre = mean(price)
        width = 2 * i.xp.sqrt(mean(price * price) - centre * centre)
        return centre - width, centre + width

    return call(bands, doubles(i, 20_000))


def conjugate_gradients(i: Inputs) -> Function:
    """Twenty steps towards the solution of a one-dimensional screened Poisson equation."""

    def solve(b: Array) -> Array:
        x, residual, direction, norm = i.xp.zeros_like(b), b, b, b @ b
        for _ in range(20):
            image = 2.1 * direction - i.xp.roll(direction, 1) - i.xp.roll(direction, -1)
            length = norm / (direction @ image)
            x, residual = x + length * direction, residual - length * image
            previous, norm = norm, residual @ residual
            direction = residual + norm / previous * direction
        return x

    return call(solve, doubles(i, 10_000))


def page_rank(i: Inputs) -> Function:
    from scipy.sparse import csr_matrix

    pages, links = i.shape(50_000, 500_000)
    targets, sources = i.rng.randint(0, pages, (2, links))
    shares = 1 / numpy.bincount(sources)[sources]

    def iterate(web: Array, rank: Array) -> Array:
        for _ in range(5):
            rank = 0.85 * (web @ rank) + 0.15
        return rank

    web = i.lib.csr(csr_matrix((shares, (targets, sources)), (pages, pages)))
    return call(iterate, web, between(i, 0.5, 1.5, 50_000))


def k_means(i: Inputs, jit: bool) -> Function:
    def step(points: Array, centres: Array) -> Array:
        nearest = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2).argmin(axis=1)
        totals = i.lib.add_at(i.xp.zeros_like(centres), nearest, points)
        return totals / i.xp.clip(i.lib.bincount(nearest, None, len(centres)), 1, None)[:, None]

    return run(i, jit, step, doubles(i, 20_000, 8), doubles(i, 16, 8))


def nearest_neighbours(i: Inputs) -> Function:
    def vote(known: Array, labels: Array, queries: Array) -> Array:
        closeness = 2 * queries @ known.T - (known * known).sum(axis=1)
        return labels[i.lib.top_indices(closeness, 5)].mean(axis=1)

    return call(vote, i.normal(10_000, 32), i.normal(10_000), i.normal(200, 32))


def logistic_regression(i: Inputs) -> Function:
    def descend(x: Array, y: Array, weight: Array) -> Array:
        for _ in range(5):
            chance = 1 / (1 + i.xp.exp(-(x @ weight)))
            weight = weight - 0.1 * (x.T @ (chance - y)) / len(y)
        return weight

    return call(descend, doubles(i, 2000, 20), between(i, 0, 1, 2000), doubles(i, 20))


def gaussian_mixture(i: Inputs, jit: bool) -> Function:
    def step(x: Array, mean: Array, variance: Array) -> Array:
        density = -0.5 * ((x[:, None] - mean) ** 2 / variance + i.xp.log(variance))
        share = i.xp.exp(density - i.xp.amax(density, axis=1, keepdims=True))
        share = share / share.sum(axis=1, keepdims=True)
        weight = share.sum(axis=0)
        mean = (share * x[:, None]).sum(axis=0) / weight
        return mean, (share * (x[:, None] - mean) ** 2).sum(axis=0) / weight

    return run(i, jit, step, doubles(i, 50_000), doubles(i, 5), between(i, 0.5, 2, 5))


def viterbi(i: Inputs) -> Function:
    def decode(transition: Array, evidence: Array) -> Array:
        score, choices = evidence[0], []
        for time in range(1, len(evidence)):
            paths = score[:, None] + transition
            choices.append(paths.argmax(axis=0))
            score = i.xp.amax(paths, axis=0) + evidence[time]
        return score, i.xp.stack(choices)

    return call(decode, doubles(i, 48, 48), doubles(i, 30, 48))


def shortest_paths(i: Inputs) -> Function:
    """Floyd and Warshall's algorithm."""

    def relax(distance: Array) -> Array:
        for via in range(len(distance)):
            distance = i.xp.minimum(distance, distance[:, via, None] + distance[via])
        return distance

    return call(relax, i.integers(1000, 120, 120))


def haversine(i: Inputs) -> Function:
    def kilometres(latitude: Array, longitude: Array) -> Array:
        sin, cos = i.xp.sin, i.xp.cos
        across = cos(latitude) * math.cos(0.7) * sin((longitude - 0.2) / 2) ** 2
        return 12_742 * i.xp.arcsin(i.xp.sqrt(sin((latitude - 0.7) / 2) ** 2 + across))

    return call(kilometres, between(i, -1.5, 1.5, 30_000), between(i, -3, 3, 30_000))


def box_overlaps(i: Inputs, jit: bool) -> Function:
    def over_union(low: Array, size: Array) -> Array:
        high, area = low + size, size[:, 0] * size[:, 1]
        common = i.xp.minimum(high[:, None], high) - i.xp.maximum(low[:, None], low)
        common = i.xp.clip(common, 0, None)
        shared = common[:, :, 0] * common[:, :, 1]
        return shared / (area[:, None] + area - shared)

    return run(i, jit, over_union, i.positive(800, 2), i.positive(800, 2))


def box_blur(i: Inputs, jit: bool) -> Function:
    def blur(image: Array) -> Array:
        wide = i.lib.astype(image, "int16")
        rows = wide[:-2] + wide[1:-1] + wide[2:]
        return i.lib.astype((rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) // 9, "uint8")

    return run(i, jit, blur, pixels(i, 720, 1280, 3))


def sobel(i: Inputs, jit: bool) -> Function:
    def edges(image: Array) -> Array:
        x = i.lib.astype(image, "float32")
        down, right = x[2:] - x[:-2], x[:, 2:] - x[:, :-2]
        down = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
        right = right[:-2] + 2 * right[1:-1] + right[2:]
        return i.lib.astype(i.xp.clip(i.xp.sqrt(down * down + right * right), 0, 255), "uint8")

    return run(i, jit, edges, pixels(i, 1080, 1920))


def greyscale(i: Inputs, jit: bool) -> Function:
    def luminance(image: Array) -> Array:
        red, green, blue = (i.lib.astype(image[:, :, c], "int32") for c in range(3))
        return i.lib.astype((77 * red + 150 * green + 29 * blue) >> 8, "uint8")

    return run(i, jit, luminance, pixels(i, 720, 1280, 3))


def equalise(i: Inputs) -> Function:
    def spread(image: Array) -> Array:
        below = i.xp.cumsum(i.lib.bincount(image.ravel(), None, 256), axis=0)
        return i.lib.look_up(i.lib.astype(below * 255 // below[-1], "uint8"), image)

    return call(spread, pixels(i, 1080, 1920))


def group_means(i: Inputs) -> Function:
    def means(keys: Array, values: Array) -> Array:
        return i.lib.bincount(keys, values, 0) / i.lib.bincount(keys, None, 0)

    return call(means, i.integers(1000, 1_000_000), doubles(i, 1_000_000))


def group_maxima(i: Inputs) -> Function:
    def maxima(start: Array, keys: Array, values: Array) -> Array:
        return i.lib.max_at(i.lib.copy(start), keys, values)

    return call(maxima, doubles(i, 5000), i.integers(5000, 500_000), doubles(i, 500_000))


def factorise(i: Inputs) -> Function:
    keys = i.lib.put(i.rng.randint(0, 1 << 40, 3000)[i.rng.randint(0, 3000, i.size(200_000))])
    return call(i.xp.unique, keys, return_inverse=True, return_counts=True)


def join(i: Inputs) -> Function:
    def look_up(keys: Array, values: Array, wanted: Array) -> Array:
        order = i.xp.argsort(keys)
        return values[order[i.xp.searchsorted(keys[order], wanted)]]

    keys = i.lib.put(i.rng.permutation(i.size(50_000)))
    return call(look_up, keys, doubles(i, 50_000), i.integers(50_000, 300_000))


def filtered_total(i: Inputs) -> Function:
    """The sixth query of TPC-H."""

    def revenue(day: Array, discount: Array, price: Array) -> Array:
        chosen = (day >= 365) & (day < 730) & (discount > 0.05) & (discount < 0.07)
        return (price[chosen] * discount[chosen]).sum()

    n = 1_000_000
    return call(revenue, i.integers(2500, n), between(i, 0, 0.1, n), between(i, 1, 100, n))


def hashing(i: Inputs, jit: bool) -> Function:
    """The finaliser of SplitMix64, with signed shifts."""

    def mix(x: Array) -> Array:
        x = (x ^ (x >> 30)) * -0x40A7B892E31B1A47
        x = (x ^ (x >> 27)) * -0x6B2FB644ECCEEE15
        return (x ^ (x >> 31)) % 1_000_003

    return run(i, jit, mix, i.lib.put(i.rng.randint(0, 1 << 40, i.size(500_000))))


def message_passing(i: Inputs) -> Function:
    def gather_and_add(features: Array, sources: Array, targets: Array) -> Array:
        return i.lib.add_at(i.xp.zeros_like(features), targets, features[sources])

    edges = (i.integers(10_000, 100_000) for _ in range(2))
    return call(gather_and_add, i.normal(10_000, 32), *edges)


def standardise(i: Inputs) -> Function:
    def scores(table: Array) -> Array:
        filled = i.xp.where(i.xp.isnan(table), i.xp.nanmean(table, axis=0), table)
        return (filled - filled.mean(axis=0)) / i.lib.std(filled, 0)

    table = i.rng.standard_normal(i.shape(4000, 12))
    return call(scores, i.lib.put(numpy.where(table > 2, numpy.nan, table)))


def quantiles(i: Inputs) -> Function:
    shares = i.lib.put(numpy.array([0.05, 0.25, 0.5, 0.75, 0.95]))
    return call(i.xp.quantile, doubles(i, 500_000), shares)


def resample(i: Inputs) -> Function:
    known, wanted = (numpy.sort(i.rng.uniform(0, 1, n)) for n in i.shape(5000, 200_000))
    return call(i.xp.interp, i.lib.put(wanted), i.lib.put(known), doubles(i, 5000))


group(
    "programs",
    n_body=eager(n_body),
    n_body_jit=compiled(n_body),
    heat=heat,
    game_of_life=eager(game_of_life),
    game_of_life_jit=compiled(game_of_life),
    mandelbrot=eager(mandelbrot),
    mandelbrot_jit=compiled(mandelbrot),
    julia_complex=julia_complex,
    lorenz=eager(lorenz_ensemble),
    lorenz_jit=compiled(lorenz_ensemble),
    bouncing_particles=bouncing_particles,
    black_scholes=eager(black_scholes),
    black_scholes_jit=compiled(black_scholes),
    random_paths=monte_carlo,
    drawdown=drawdown,
    moving_average=moving_average,
    conjugate_gradients=conjugate_gradients,
    page_rank=page_rank,
    k_means=eager(k_means),
    k_means_jit=compiled(k_means),
    nearest_neighbours=nearest_neighbours,
    logistic_regression=logistic_regression,
    mixture_jit=compiled(gaussian_mixture),
    viterbi=viterbi,
    shortest_paths=shortest_paths,
    haversine=haversine,
    box_overlaps_jit=compiled(box_overlaps),
    box_blur=eager(box_blur),
    box_blur_jit=compiled(box_blur),
    sobel_jit=compiled(sobel),
    greyscale=eager(greyscale),
    greyscale_jit=compiled(greyscale),
    equalise=equalise,
    histogram=lambda i: call(i.lib.histogram, doubles(i, 1_000_000), 100, -4.0, 4.0),
    group_means=group_means,
    group_maxima=group_maxima,
    factorise=factorise,
    join=join,
    filtered_total=filtered_total,
    hashing=eager(hashing),
    hashing_jit=compiled(hashing),
    message_passing=message_passing,
    standardise=standardise,
    quantiles=quantiles,
    resample=resample,
)
