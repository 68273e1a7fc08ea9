"""Textbook laws, each with a flaw: the model leaves out something that the truth has."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.formula import Formula

ROWS = 80
WIDER = 1.5


@dataclass(frozen=True)
class Law:
    name: str
    model: str
    parameters: dict[str, float]
    """The true values. The bounds are a quarter of each and four times it."""
    truth: str
    inputs: dict[str, tuple[float, float] | list[str]]
    noise: float
    """The standard deviation, as a share of each value."""

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        return {name: (min(v / 4, v * 4), max(v / 4, v * 4)) for name, v in self.parameters.items()}

    def settings(
        self, rng: np.random.Generator, rows: int = ROWS, width: float = 1
    ) -> pd.DataFrame:
        """Uniform inputs, and one that does nothing. A wider range grows at its upper end."""
        columns: dict[str, Any] = {}
        for name, span in self.inputs.items():
            if isinstance(span, list):
                columns[name] = rng.choice(span, rows)
            else:
                columns[name] = span[0] + width * (span[1] - span[0]) * rng.random(rows)
        return pd.DataFrame(columns | {"idle": rng.random(rows)})

    def generator(self, rng: np.random.Generator) -> np.random.Generator:
        """One of its own, so that no two laws share their noise."""
        return np.random.default_rng([rng.integers(2**32), *self.name.encode()])

    def wider(self, rng: np.random.Generator) -> pd.DataFrame:
        """The truth, without noise, on a wider range of the inputs."""
        table = self.settings(rng, 500, WIDER)
        return table.assign(truth=evaluate(self.truth, table, self.parameters))

    def measure(
        self, rng: np.random.Generator, *, flawed: bool = True, rows: int = ROWS
    ) -> pd.DataFrame:
        table = self.settings(rng, rows)
        exact = evaluate(self.truth if flawed else self.model, table, self.parameters)
        return table.assign(y=exact * (1 + self.noise * rng.standard_normal(len(table))))


def evaluate(formula: str, table: pd.DataFrame, parameters: dict[str, float]) -> Floats:
    return Formula(formula).evaluate({name: table[name].to_numpy() for name in table} | parameters)


def cut(wider: pd.DataFrame, before: Any, after: Any) -> float:
    """By how many times the root-mean-square error falls."""
    sizes = [
        np.sqrt(np.mean((wider["truth"].to_numpy() - np.asarray(each)) ** 2))
        for each in (before, after)
    ]
    return float(np.nan_to_num(sizes[0] / sizes[1]))


# fmt: off
FIRST_HALF = [
    Law("pendulum at large amplitude", "2 * pi * sqrt(L / g)", {"g": 9.81},
        "2 * pi * sqrt(L / g) * (1 + angle^2 / 16 + 11 * angle^4 / 3072)",
        {"L": (0.3, 2), "angle": (0.05, 1.4)}, 0.01),
    Law("competitive inhibition", "Vmax * S / (K + S)", {"Vmax": 10, "K": 2},
        "Vmax * S / (K * (1 + I / 3) + S)", {"S": (0.2, 15), "I": (0, 6)}, 0.03),
    Law("substrate inhibition", "Vmax * S / (K + S)", {"Vmax": 10, "K": 2},
        "Vmax * S / (K + S + S^2 / 15)", {"S": (0.2, 20)}, 0.02),
    Law("van der Waals gas", "R * T * density", {"R": 0.08314},
        "R * T * density / (1 - 0.0427 * density) - 3.64 * density^2",
        {"T": (310, 450), "density": (0.2, 4)}, 0.01),
    Law("Duffing spring", "k * x", {"k": 40}, "k * x + 900 * x^3", {"x": (0.01, 0.2)}, 0.04),
    Law("drag beyond Stokes", "b * v", {"b": 0.5}, "b * v + 0.12 * v^2", {"v": (0.2, 6)}, 0.05),
    Law("resistor that warms", "R * I", {"R": 100}, "R * I * (1 + 0.0039 * (T - 20))",
        {"I": (0.1, 1), "T": (10, 120)}, 0.02),
    Law("Arrhenius rate", "C0 * exp(-k * t)", {"C0": 5, "k": 0.2},
        "C0 * exp(-k * exp(-4000 * (1 / T - 1 / 300)) * t)", {"t": (0, 8), "T": (285, 315)}, 0.03),
    Law("decay over a background", "N0 * exp(-t / tau)", {"N0": 1000, "tau": 3},
        "N0 * exp(-t / tau) + 60", {"t": (0, 12)}, 0.04),
    Law("counter with dead time", "efficiency * activity / d^2", {"efficiency": 0.3},
        "1 / (d^2 / (efficiency * activity) + 0.002)",
        {"activity": (100, 2000), "d": (1, 2)}, 0.02),
    Law("light through haze", "P / r^2", {"P": 100}, "P / r^2 * exp(-0.12 * r)",
        {"r": (1, 8)}, 0.03),
    Law("heat capacity of a metal", "beta * T^3", {"beta": 0.05}, "beta * T^3 + 0.7 * T",
        {"T": (1, 6)}, 0.03),
    Law("friction by material", "mu * load", {"mu": 0.4},
        'mu * load * (1 + 0.5 * (pad == "rubber") - 0.4 * (pad == "nylon"))',
        {"load": (5, 50), "pad": ["steel", "rubber", "nylon"]}, 0.05),
    Law("bar that yields", "E * strain", {"E": 200}, "E * strain - 160 * max(strain - 1.2, 0)",
        {"strain": (0.1, 2.2)}, 0.02),
    Law("natural convection", "h * area * dT", {"h": 5}, "h * area * dT * (dT / 20)^0.25",
        {"area": (0.5, 2), "dT": (3, 60)}, 0.03),
    Law("trend with a season", "start + rate * t", {"start": 20, "rate": 1.5},
        "start + rate * t + 3 * sin(2 * pi * t + 0.7)", {"t": (0, 5)}, 0.02),
    Law("battery under load", "E0 - r * I", {"E0": 12, "r": 0.4},
        "E0 - r * exp(-0.03 * (T - 20)) * I", {"I": (0.5, 6), "T": (-10, 35)}, 0.01),
    Law("beam with shear", "F * L^3 / (3 * EI)", {"EI": 50}, "F * L^3 / (3 * EI) + F * L / 400",
        {"F": (10, 100), "L": (0.3, 1.2)}, 0.02),
]

# These were written once the search was finished. Keep them a fair test: never tune to them.
SECOND_HALF = [
    Law("relativistic energy", "m * v^2 / 2", {"m": 2}, "m * (1 / sqrt(1 - v^2) - 1)",
        {"v": (0.05, 0.55)}, 0.02),
    Law("absorbance with stray light", "e * c", {"e": 2}, "-log10((10^(-e * c) + 0.01) / 1.01)",
        {"c": (0.05, 1)}, 0.01),
    Law("adsorption in layers", "q * K * p / (1 + K * p)", {"q": 3, "K": 40},
        "q * K * p / ((1 - p) * (1 + (K - 1) * p))", {"p": (0.01, 0.45)}, 0.02),
    Law("diode with resistance", "n * 0.0259 * log(I / I0)", {"n": 1.6, "I0": 1e-8},
        "n * 0.0259 * log(I / I0) + 0.8 * I", {"I": (0.002, 0.4)}, 0.01),
    Law("radiation into a warm room", "e * 5.67e-8 * T^4", {"e": 0.8},
        "e * 5.67e-8 * (T^4 - room^4)", {"T": (400, 700), "room": (270, 330)}, 0.02),
    Law("fall with drag", "g * t^2 / 2", {"g": 9.81}, "400 / g * log(cosh(g * t / 20))",
        {"t": (0.2, 4)}, 0.02),
    Law("logistic growth", "N0 * exp(r * t)", {"N0": 10, "r": 0.5},
        "400 / (1 + (400 / N0 - 1) * exp(-r * t))", {"t": (0, 8)}, 0.04),
    Law("Hall-Petch strengthening", "s0 + H * strain", {"s0": 120, "H": 900},
        "s0 + H * strain + 500 / sqrt(grain)", {"strain": (0, 0.15), "grain": (4, 60)}, 0.02),
    Law("damped oscillation", "10 + A * cos(w * t)", {"A": 4, "w": 3},
        "10 + A * exp(-0.2 * t) * cos(w * t)", {"t": (0, 6)}, 0.01),
    Law("pipe flow of warm water", "pi * r^4 * dP / (8 * mu)", {"mu": 0.001},
        "pi * r^4 * dP / (8 * mu * exp(1800 * (1 / T - 1 / 293)))",
        {"r": (0.5, 1), "dP": (1, 5), "T": (280, 330)}, 0.03),
    Law("turbine in thin air", "0.6 * Cp * v^3", {"Cp": 0.4},
        "0.6 * Cp * v^3 * p / 101 * 288 / T",
        {"v": (4, 11), "p": (72, 102), "T": (255, 305)}, 0.03),
    Law("cooperative binding", "B * L / (K + L)", {"B": 1, "K": 3},
        "B * L^1.8 / (K^1.8 + L^1.8)", {"L": (0.5, 12)}, 0.03),
    Law("van Deemter's diffusion", "A + C * u", {"A": 1, "C": 0.3}, "A + 2 / u + C * u",
        {"u": (0.4, 8)}, 0.03),
    Law("weir with end contractions", "C * L * H^1.5", {"C": 1.84}, "C * (L - 0.2 * H) * H^1.5",
        {"L": (0.6, 2), "H": (0.05, 0.6)}, 0.01),
    Law("induced drag by wing", "D0 + k * lift^2", {"D0": 0.02, "k": 0.05},
        'D0 + k * (1 + 0.8 * (wing == "delta") - 0.5 * (wing == "glider")) * lift^2',
        {"lift": (0, 1.2), "wing": ["plain", "delta", "glider"]}, 0.04),
    Law("Kohlrausch's conductivity", "L0 * c", {"L0": 126}, "c * (L0 - 89 * sqrt(c))",
        {"c": (0.002, 0.1)}, 0.01),
    Law("spring with its own mass", "2 * pi * sqrt(m / k)", {"k": 20},
        "2 * pi * sqrt((m + 0.04) / k)", {"m": (0.05, 0.6)}, 0.01),
    Law("drug in two compartments", "C0 * exp(-k * t)", {"C0": 6, "k": 0.15},
        "C0 * exp(-k * t) + 10 * exp(-1.2 * t)", {"t": (0.1, 12)}, 0.05),
]
# fmt: on

HALVES = {"first": FIRST_HALF, "second": SECOND_HALF}
